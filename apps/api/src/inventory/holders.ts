import type { Platform } from "@ambit/schema";
import { and, eq, or, type SQL, sql } from "drizzle-orm";
import { devices } from "../devices/tables.ts";
import { type Database, only, rowsOf } from "../platform/database.ts";
import { type Counted, countPeople } from "./counted.ts";
import type { Fleet } from "./fleet.ts";
import { idArray } from "./prepared.ts";
import { accounts } from "./tables.ts";

/** Past this many ids, one pass over the accounts is quicker than the index. */
const MOST_INDEXED_IDS = 64;
const SAMPLED_PEOPLE = 200;

export function hasAnyFact(list: readonly Pick<Counted, "id">[]): SQL {
  return list.length === 0 ? sql`false` : sql`${accounts.factIds} && ${idArray(list.map(({ id }) => id))}`;
}

export interface InstallationsInCohort {
  group?: string;
  platform?: Platform;
  installationIds: number[];
}

export interface Holders {
  people: number;
  sample: { deviceId: string; hostname: string; account: string }[];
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
export async function findHolders(
  db: Database,
  wanted: InstallationsInCohort[],
  sampleSize: number,
): Promise<Holders> {
  const condition = or(...wanted.filter(({ installationIds }) => installationIds.length > 0).map(holdsAny));
  if (!condition) return { people: 0, sample: [] };
  const rows = await rowsOf<Holders>(
    db,
    sql`
      with holders as materialized (
        select ${devices.id} as "deviceId", ${devices.hostname}, ${accounts.name} as account
        from ${accounts} join ${devices} on ${devices.id} = ${accounts.deviceId} where ${condition}
      )
      select (select count(*)::int from holders) as people,
        (select coalesce(json_agg(first), '[]') from (select * from holders order by hostname, account limit ${sampleSize}) as first) as sample`,
  );
  return only(rows);
}

/** Where the group's uncovered credential files are. `people` counts within a sample of those who have each kind. */
export async function readCredentialPaths(
  db: Database,
  { census }: Fleet,
  group: string,
): Promise<{ subject: string; path: string; people: number }[]> {
  const causes = [...census.causes.values()].filter(
    ({ code, holders }) => code === "credential-file" && countPeople(holders, group) > 0,
  );
  const paths = [];
  for (const { subject = "", holders } of causes.slice(0, 100)) {
    const rows = await rowsOf<{ path: string; people: number }>(
      db,
      sql`
        select finding ->> 'path' as path, count(distinct (device_id, name))::int as people
        from (
          select ${accounts.deviceId}, ${accounts.name}, ${accounts.report} from ${accounts} join ${devices} on ${devices.id} = ${accounts.deviceId}
          where ${eq(devices.groupName, group)} and ${hasAnyFact(holders)} limit ${SAMPLED_PEOPLE}
        ) as sampled, json_array_elements(report -> 'findings') as finding
        where finding ->> 'code' = 'credential-file' and coalesce(finding ->> 'subject', '') = ${subject} and finding ->> 'path' is not null
        group by 1`,
    );
    paths.push(...rows.map((row) => ({ subject, ...row })));
  }
  return paths;
}
