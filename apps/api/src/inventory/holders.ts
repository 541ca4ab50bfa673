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
const MOST_SAMPLED_PEOPLE = 30_000;

/** The subquery hides the ids from the planner, which would otherwise compare each of them with every fact of every account. */
function isIndexedUnder(ids: number[]): SQL {
  return sql`${accounts.factIds} && (select ${idArray(ids)})`;
}

/** `factIds` is the column or a slice of it. Each element is looked up in a hash table of the ids. */
function includesAny(factIds: SQL, ids: number[]): SQL {
  return sql`exists(select from (select unnest(${factIds}) as id) as held where id = any(${idArray(ids)}))`;
}

/** A condition on `accounts` that is checked row by row. */
export function listsAnyFact(list: readonly Counted[]): SQL {
  const ids = list.map(({ id }) => id);
  return ids.length <= MOST_COMPARED_IDS
    ? sql`${accounts.factIds} && ${idArray(ids)}`
    : includesAny(sql`${accounts.factIds}`, ids);
}

/**
 * A condition on `accounts`, for a query that wants one page. The planner cannot tell a rare fact from a very rare one,
 * and the tallies can: few people are fetched by the index, and for many a page fills soon by reading in order.
 */
export function hasAnyFact(list: readonly Counted[]): SQL {
  const matches = listsAnyFact(list);
  if (countPeople(list) > MOST_FETCHED_PEOPLE) return matches;
  return sql`(${accounts.deviceId} = any(array(select device_id from ${accounts} where ${isIndexedUnder(list.map(({ id }) => id))})) and (${matches}) is true)`;
}

function isInGroup(group: string | undefined): SQL | undefined {
  return group === undefined ? undefined : eq(devices.groupName, group);
}

/** A condition on `accounts`, for a query that takes the first few in any order, and so need not fetch the rest. */
export function samplesAnyFact(list: readonly Counted[]): SQL {
  return countPeople(list) > MOST_SAMPLED_PEOPLE
    ? listsAnyFact(list)
    : isIndexedUnder(list.map(({ id }) => id));
}

export interface InstallationsInCohort {
  group?: string;
  platform?: Platform;
  installationIds: number[];
}

export function holdsAny({ group, platform, installationIds }: InstallationsInCohort): SQL | undefined {
  return and(
    isInGroup(group),
    platform === undefined ? undefined : eq(devices.platform, platform),
    installationIds.length <= MOST_INDEXED_IDS
      ? isIndexedUnder(installationIds)
      : includesAny(sql`${accounts.factIds}[1:${accounts.installationCount}]`, installationIds),
  );
}

/** The distinct people who have any of these installations, each in its own cohort. */
export async function countHolders(db: Database, wanted: InstallationsInCohort[]): Promise<number> {
  const condition = or(...wanted.filter(({ installationIds }) => installationIds.length > 0).map(holdsAny));
  return condition ? countAccounts(db, condition) : 0;
}

/** The distinct people who have a fact from each list. The index finds those of the rarer list. */
export async function countWithBoth(
  db: Database,
  lists: [readonly Counted[], readonly Counted[]],
  group?: string,
): Promise<number> {
  const [rarer, other] = lists.toSorted((one, two) => countPeople(one) - countPeople(two)) as typeof lists;
  if (countPeople(rarer, group) === 0) return 0;
  return countAccounts(
    db,
    and(isIndexedUnder(rarer.map(({ id }) => id)), sql`(${listsAnyFact(other)}) is true`, isInGroup(group)),
  );
}

async function countAccounts(db: Database, condition: SQL | undefined): Promise<number> {
  const rows = await db
    .select({ people: count() })
    .from(accounts)
    // Every account has a device, and the database drops a left join that no condition needs.
    .leftJoin(devices, eq(devices.id, accounts.deviceId))
    .where(condition);
  return only(rows).people;
}
