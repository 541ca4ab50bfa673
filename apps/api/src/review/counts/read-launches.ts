import type { PlacedLaunch } from "@ambit/launch/identity";
import type { SQL } from "drizzle-orm";
import { desc, eq, getTableColumns, sql } from "drizzle-orm";
import type { PgColumn } from "drizzle-orm/pg-core";
import { createEntryReader } from "../../fleet/inventory/entry-reader.ts";
import type { Entry } from "../../fleet/inventory/tables.ts";
import { launches } from "../../fleet/inventory/tables.ts";
import type { Database } from "../../platform/database/database.ts";
import { launchCounts, nameCounts } from "./tables.ts";

const MOST_VALUES = 50;

/** The part of a JSON object of counts that has the highest ones. */
function commonestOf(counts: PgColumn): SQL<Record<string, number>> {
  return sql`(select coalesce(jsonb_object_agg(key, value), '{}') from (
    select * from jsonb_each(${counts}) order by value desc, key limit ${MOST_VALUES}) as commonest)`;
}

/** Of a row of `servers`: the names of this kind that people give it, commonest first. */
export function commonestNames(kind: typeof nameCounts.$inferSelect.kind, most: number): SQL<string[]> {
  return sql`array(select name from ${nameCounts} where server_id = servers.id and kind = ${kind}
    order by people desc, name collate "C" limit ${most})`;
}

/** A launch that somebody has, with its commonest entries. */
export interface CountedLaunch extends Omit<typeof launchCounts.$inferSelect, "entries"> {
  launch: PlacedLaunch;
  version: string | null;
  entries: (Entry & { size: number })[];
}

/** Commonest first. */
export async function readLaunches(
  db: Database,
  where: SQL | undefined,
  limit: number,
): Promise<CountedLaunch[]> {
  const rows = await db
    .select({
      ...getTableColumns(launchCounts),
      entries: commonestOf(launchCounts.entries),
      digests: commonestOf(launchCounts.digests),
      launch: launches.launch,
      version: launches.version,
    })
    .from(launchCounts)
    .innerJoin(launches, eq(launches.id, launchCounts.launchId))
    .where(where)
    .orderBy(desc(launchCounts.people), desc(launchCounts.launchId))
    .limit(limit);
  const byId = await createEntryReader(db)(rows.flatMap((row) => Object.keys(row.entries)));
  return rows.map((row) => ({
    ...row,
    entries: Object.entries(row.entries).flatMap(([id, size]) => {
      const entry = byId.get(id);
      return entry ? { size, ...entry } : [];
    }),
  }));
}

/** A query for the ids of each of these servers' commonest launches. */
export function commonestLaunchesOf(serverIds: string[], most: number): SQL {
  return sql`select launch_id from unnest(${sql.param([...new Set(serverIds)])}::uuid[]) as wanted(id), lateral (
    select launch_id from ${launchCounts} where server_id = wanted.id order by people desc, launch_id desc limit ${most}
  ) as commonest`;
}
