// An emergency deny goes out past the usual steps, so content that was prepared before it does not have it.
import { matchTheSame } from "@ambit/policy/rules";
import type { Rule } from "@ambit/schema";
import { and, eq, gt, ne } from "drizzle-orm";
import type { Database } from "../../platform/database/database.ts";
import { releaseGroups, releases } from "../stored/tables.ts";
import { Texts } from "../stored/texts.ts";

/** Gives the number of the latest emergency release that denied what a rule matches. */
export type FindEmergency = (rule: Rule) => number | undefined;

/** Of the releases since `after`. */
export async function readEmergencies(db: Database, after = 0): Promise<FindEmergency> {
  const rows = await db
    .select({ number: releases.number, ids: releases.emergencyRuleIds, build: releaseGroups.build })
    .from(releases)
    .innerJoin(releaseGroups, eq(releaseGroups.number, releases.number))
    .where(and(eq(releases.kind, "emergency-deny"), gt(releases.number, after)))
    .orderBy(releases.number);
  const texts = new Texts(db);
  const denies = new Map<string, { deny: Rule; number: number }>();
  for (const { number, ids, build } of rows) {
    const unread = (ids ?? []).filter((id) => !denies.has(`${number} ${id}`));
    if (unread.length === 0) continue;
    for (const deny of await texts.readDenies(build))
      if (unread.includes(deny.id)) denies.set(`${number} ${deny.id}`, { deny, number });
  }
  const oldestFirst = [...denies.values()];
  return (rule) =>
    rule.action === "deny" ? oldestFirst.findLast(({ deny }) => matchTheSame(deny, rule))?.number : undefined;
}

/** The groups that have had any other kind of release since `after`. */
export async function readOtherwiseChanged(db: Database, after: number): Promise<Set<string>> {
  const rows = await db
    .selectDistinct({ name: releaseGroups.groupName })
    .from(releaseGroups)
    .innerJoin(releases, eq(releases.number, releaseGroups.number))
    .where(and(gt(releases.number, after), ne(releases.kind, "emergency-deny")));
  return new Set(rows.map(({ name }) => name));
}
