import type { Platform } from "@ambit/schema";
import { and, count, eq, or, type SQL, sql } from "drizzle-orm";
import { devices } from "../devices/tables.ts";
import { type Database, only } from "../platform/database.ts";
import { type Counted, countPeople } from "./counted.ts";
import { idArray } from "./prepared.ts";
import { accounts } from "./tables.ts";

/** Past this many ids, one pass over the accounts is quicker than the index. */
const MOST_INDEXED_IDS = 64;
const MOST_COMPARED_IDS = 8;
const MOST_FETCHED_PEOPLE = 3000;

/** The subquery hides the ids from the planner, which would otherwise compare each of them with every fact of every account. */
function isIndexedUnder(ids: number[]): SQL {
  return sql`${accounts.factIds} && (select ${idArray(ids)})`;
}

/** `factIds` is the column or a slice of it. Each element is looked up in a hash table of the ids. */
function includesAny(factIds: SQL, ids: number[]): SQL {
  return sql`exists(select from (select unnest(${factIds}) as id) as held where id = any(${idArray(ids)}))`;
}

/**
 * A condition on `accounts`, for a query that wants one page. The planner cannot tell a rare fact from a very rare one,
 * and the tallies can: few people are fetched by the index, and for many a page fills soon by reading in order.
 */
export function hasAnyFact(list: readonly Counted[]): SQL {
  const ids = list.map(({ id }) => id);
  const matches =
    ids.length <= MOST_COMPARED_IDS
      ? sql`${accounts.factIds} && ${idArray(ids)}`
      : includesAny(sql`${accounts.factIds}`, ids);
  if (countPeople(list) > MOST_FETCHED_PEOPLE) return matches;
  return sql`(${accounts.deviceId} = any(array(select device_id from ${accounts} where ${isIndexedUnder(ids)})) and (${matches}) is true)`;
}

export interface InstallationsInCohort {
  group?: string;
  platform?: Platform;
  installationIds: number[];
}

export function holdsAny({ group, platform, installationIds }: InstallationsInCohort): SQL | undefined {
  return and(
    group === undefined ? undefined : eq(devices.groupName, group),
    platform === undefined ? undefined : eq(devices.platform, platform),
    installationIds.length <= MOST_INDEXED_IDS
      ? isIndexedUnder(installationIds)
      : includesAny(sql`${accounts.factIds}[1:${accounts.installationCount}]`, installationIds),
  );
}

/** The distinct people who have any of these installations, each in its own cohort. */
export async function countHolders(db: Database, wanted: InstallationsInCohort[]): Promise<number> {
  const condition = or(...wanted.filter(({ installationIds }) => installationIds.length > 0).map(holdsAny));
  if (!condition) return 0;
  const rows = await db
    .select({ people: count() })
    .from(accounts)
    // Every account has a device, and the database drops a left join that no condition needs.
    .leftJoin(devices, eq(devices.id, accounts.deviceId))
    .where(condition);
  return only(rows).people;
}
