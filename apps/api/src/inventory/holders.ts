import type { Platform } from "@ambit/schema";
import { and, count, eq, or, type SQL, sql } from "drizzle-orm";
import { devices } from "../devices/tables.ts";
import { type Database, only } from "../platform/database.ts";
import type { Counted } from "./counted.ts";
import { idArray } from "./prepared.ts";
import { accounts } from "./tables.ts";

/** Past this many ids, one pass over the accounts is quicker than the index. */
const MOST_INDEXED_IDS = 64;

export function hasAnyFact(list: readonly Pick<Counted, "id">[]): SQL {
  return list.length === 0 ? sql`false` : sql`${accounts.factIds} && ${idArray(list.map(({ id }) => id))}`;
}

export interface InstallationsInCohort {
  group?: string;
  platform?: Platform;
  installationIds: number[];
}

export function holdsAny({ group, platform, installationIds }: InstallationsInCohort): SQL | undefined {
  const ids = idArray(installationIds);
  return and(
    group === undefined ? undefined : eq(devices.groupName, group),
    platform === undefined ? undefined : eq(devices.platform, platform),
    installationIds.length <= MOST_INDEXED_IDS
      ? sql`${accounts.factIds} && ${ids}`
      : sql`exists(select from (select unnest(${accounts.factIds}[1:${accounts.installationCount}]) as id) as held where id = any(${ids}))`,
  );
}

/** The distinct people who have any of these installations, each in its own cohort. */
export async function countHolders(db: Database, wanted: InstallationsInCohort[]): Promise<number> {
  const condition = or(...wanted.filter(({ installationIds }) => installationIds.length > 0).map(holdsAny));
  if (!condition) return 0;
  const rows = await db
    .select({ people: count() })
    .from(accounts)
    .innerJoin(devices, eq(devices.id, accounts.deviceId))
    .where(condition);
  return only(rows).people;
}
