import type { Flaw } from "@ambit/findings/advisories";
import { flawsOf, packagesOf } from "@ambit/findings/advisories";
import type { PlacedLaunch } from "@ambit/launch/identity";
import { identifyServer } from "@ambit/launch/identity";
import { lookUpKeysOfLaunch } from "@ambit/policy/server-rules";
import { and, eq, sql } from "drizzle-orm";
import { causeId } from "../../fleet/inventory/ids.ts";
import { findings } from "../../fleet/inventory/tables.ts";
import { contentId } from "../../platform/database/content-id.ts";
import type { Database } from "../../platform/database/database.ts";
import { isAmong, valuesOf } from "../../platform/database/many-rows.ts";
import { mapPaced } from "../../platform/give-way.ts";
import { groupBy } from "../../platform/group-by.ts";
import type { Draft } from "./draft.ts";
import { readDraftFor } from "./draft.ts";
import { acceptances, advisories, advisoryPackages, alerts } from "./tables.ts";

/** As much of the rules, advisories and alerts as bears on some launches. */
export interface Grounds {
  draft: Draft;
  /** By package key. */
  flaws: Map<string, Flaw[]>;
  /** By server key. */
  alerts: Map<string, (typeof alerts.$inferSelect)[]>;
  /** The findings that flaws have already, by server id, oldest first. */
  vulnerabilities: Map<string | null, (typeof findings.$inferSelect)[]>;
  acceptedIds: Set<string>;
}

/** The ids that a flaw's finding can be given, by the order of its records' ids. */
export function idsOfRecords({ records }: Flaw, serverKey: string): string[] {
  return records
    .toSorted((one, other) => (one.id < other.id ? -1 : 1))
    .map(({ id, severity }) => causeId({ code: "known-vulnerability", severity, serverKey, subject: id }));
}

async function readFlaws(db: Database, packageKeys: string[]): Promise<Grounds["flaws"]> {
  const rows = await db
    .select({ packageKey: advisoryPackages.packageKey, advisory: advisories.advisory })
    .from(advisoryPackages)
    .innerJoin(advisories, eq(advisories.id, advisoryPackages.advisoryId))
    .where(isAmong(advisoryPackages.packageKey, packageKeys))
    // A flaw goes by the id of its first record, which an import should not change.
    .orderBy(sql`${advisories.origin} <> 'bundled'`, sql`${advisories.id} collate "C"`);
  const byPackage = groupBy(rows, ({ packageKey }) => packageKey);
  return new Map([...byPackage].map(([key, list]) => [key, flawsOf(list.map(({ advisory }) => advisory))]));
}

export async function readGrounds(
  db: Database,
  launches: PlacedLaunch[],
  lookUpKeys = launches.flatMap(lookUpKeysOfLaunch),
): Promise<Grounds> {
  const identities = await mapPaced(launches, (launch) => ({
    key: identifyServer(launch).key,
    packageKeys: packagesOf(launch).map(({ key }) => key),
  }));
  const flaws = await readFlaws(db, [...new Set(identities.flatMap(({ packageKeys }) => packageKeys))]);
  const flawed = identities.filter(({ packageKeys }) => packageKeys.some((key) => flaws.has(key)));
  const vulnerabilities = await db
    .select()
    .from(findings)
    .where(
      and(
        isAmong(findings.serverId, [...new Set(flawed.map(({ key }) => key))].map(contentId)),
        eq(findings.code, "known-vulnerability"),
      ),
    )
    .orderBy(findings.firstSeenAt, findings.id);
  const raised = await db
    .select()
    .from(alerts)
    .where(isAmong(alerts.serverKey, [...new Set(identities.map(({ key }) => key))]));
  return {
    draft: await readDraftFor(db, lookUpKeys),
    flaws,
    alerts: groupBy(raised, ({ serverKey }) => serverKey),
    vulnerabilities: groupBy(vulnerabilities, ({ serverId }) => serverId),
    acceptedIds: new Set(flawed.length === 0 ? [] : await valuesOf(db, acceptances.findingId)),
  };
}
