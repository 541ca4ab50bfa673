import type { Page, Parsed, Release } from "@ambit/schema";
import { and, desc, eq, lt, type SQL, sql } from "drizzle-orm";
import { z } from "zod";
import { type Database, only } from "../../platform/database/database.ts";
import { found } from "../../platform/errors.ts";
import { readCursor, toPage } from "../../platform/paging.ts";
import { datesAsText } from "../../platform/time.ts";
import { groups } from "../../policy/groups/tables.ts";
import type { Plan, Step } from "../plan/plan.ts";
import { readVersion } from "../stored/builds.ts";
import { isCurrentRelease } from "../stored/current.ts";
import { type Build, releaseGroups, releases } from "../stored/tables.ts";
import { Texts } from "../stored/texts.ts";

async function selectReleases(
  db: Database,
  where: SQL | undefined,
  limit: number,
  having?: SQL,
): Promise<Release[]> {
  const rows = await db
    .select({
      release: releases,
      groups: sql<string[]>`json_agg(${releaseGroups.groupName} order by ${releaseGroups.groupName})`,
      currentIn: sql<(string | null)[]>`json_agg(${groups.name} order by ${groups.name})`,
    })
    .from(releases)
    .innerJoin(releaseGroups, eq(releaseGroups.number, releases.number))
    .leftJoin(groups, isCurrentRelease)
    .where(where)
    .groupBy(releases.number)
    .having(having)
    .orderBy(desc(releases.number))
    .limit(limit);
  return rows.map(({ release, ...row }) => ({
    ...datesAsText(release),
    groups: row.groups,
    currentIn: row.currentIn.filter((name) => name !== null),
  }));
}

export async function listReleases(
  db: Database,
  query: Parsed<"GET /releases", "query">,
): Promise<Page<Release>> {
  const before = readCursor(query.cursor, z.int32());
  const rows = await selectReleases(
    db,
    before ? lt(releases.number, before) : undefined,
    query.limit + 1,
    query.group ? sql`bool_or(${eq(releaseGroups.groupName, query.group)})` : undefined,
  );
  return toPage(rows, query.limit, (row) => row.number);
}

async function readEarlier(db: Database, group: string, number: number | null): Promise<Build | undefined> {
  if (number === null) return undefined;
  const isWanted = and(eq(releaseGroups.groupName, group), eq(releaseGroups.number, number));
  return only(await db.select().from(releaseGroups).where(isWanted)).build;
}

/** A past release, with the plan that made it. */
export async function readRelease(
  db: Database,
  number: number,
  read: typeof readVersion = readVersion,
): Promise<{ release: Release; plan: Plan }> {
  const release = found(await selectReleases(db, eq(releases.number, number), 1), "release");
  const rows = await db
    .select()
    .from(releaseGroups)
    .where(eq(releaseGroups.number, number))
    .orderBy(releaseGroups.groupName);
  const texts = new Texts(db);
  const steps: Step[] = [];
  for (const { groupName: name, previousNumber, build, replacedBuild } of rows) {
    const earlier = replacedBuild ?? (await readEarlier(db, name, previousNumber));
    const before = earlier && (await read(texts, earlier));
    steps.push({ name, previousNumber, before, after: await read(texts, build) });
  }
  return { release, plan: { kind: release.kind, head: number - 1, texts, steps } };
}
