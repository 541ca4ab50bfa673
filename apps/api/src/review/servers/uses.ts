import type { PlacedLaunch } from "@ambit/launch/identity";
import { keysSingledOutBy, withoutOwnPaths } from "@ambit/policy/release";
import type { LaunchInUse } from "@ambit/policy/server-rules";
import type { Launch, RuleInput } from "@ambit/schema";
import type { SQL } from "drizzle-orm";
import { sql } from "drizzle-orm";
import { createEntryReader } from "../../fleet/inventory/entry-reader.ts";
import { heldInstallations } from "../../fleet/inventory/held.ts";
import type { Entry } from "../../fleet/inventory/tables.ts";
import { accounts, launches } from "../../fleet/inventory/tables.ts";
import { withoutDashes } from "../../platform/database/content-id.ts";
import type { Database } from "../../platform/database/database.ts";
import { rowsOf } from "../../platform/database/database.ts";
import { isAmong } from "../../platform/database/many-rows.ts";
import { mapPaced } from "../../platform/give-way.ts";
import { groupBy } from "../../platform/group-by.ts";
import { mayMatch, readLookUpKeys } from "../assessment/draft.ts";
import { launchCounts } from "../counts/tables.ts";

/** So many of a server's launches are shown one by one. */
export const MOST_LAUNCHES = 200;

/** One launch, configured in one way, by some people of one group. Past a server's commonest launches, a family is one. */
export interface Use {
  serverId: string;
  /** Of the launch, or of the family that it stands for. */
  id: string;
  launchIds: string[];
  launch: LaunchInUse;
  pathsVary: boolean;
  entry: Entry;
  group: string;
  personIds: number[];
  /** In installations. */
  size: number;
}

/** With what its entry shows, which can keep an allow from covering it. */
export function launchInUse(
  { command, url, project }: PlacedLaunch,
  { digest, findings }: Entry,
): LaunchInUse {
  return { command, url, project, digest, findings };
}

/** With nobody's path, if it stands for a family. */
export function shownLaunch({ launch: { command, url }, pathsVary }: Use): Launch & { pathsVary?: true } {
  return pathsVary ? { command: command?.map(withoutOwnPaths), pathsVary } : { command, url };
}

/**
 * Of the launches that meet a condition, in these groups or else in all, with the commonest first and families last.
 * `rules` are all that will be tried on them.
 */
export async function readUses(
  db: Database,
  isWanted: SQL,
  groups: string[],
  rules: readonly RuleInput[],
): Promise<Use[]> {
  const inGroups = (condition: SQL): SQL => (groups.length > 0 ? condition : sql`true`);
  // With the array and the offset, PostgreSQL looks each launch up, where it would read both tables whole.
  const rows = await rowsOf<Omit<Use, "size" | "entry"> & { entryId: string }>(
    db,
    sql`
      with wanted as (
        select id, server_id, case when not ${mayMatch(keysSingledOutBy(rules))} then family_id end as family_id
        from ${launches} where ${isWanted}
      ), commonest as (
        select server_id, launch_id from (select distinct server_id from wanted where family_id is not null) as servers, lateral (
          select launch_id from ${launchCounts} where server_id = servers.server_id and ${inGroups(sql`groups && ${sql.param(groups)}::text[]`)}
          order by people desc, launch_id desc limit ${MOST_LAUNCHES}
        ) as own
      ), joined as (
        select id, family_id from wanted where family_id is not null and id not in (select launch_id from commonest)
          and server_id in (select server_id from commonest group by 1 having count(*) = ${MOST_LAUNCHES})
      )
      select server_id as "serverId", alike.id, launch_ids as "launchIds", launch, paths_vary as "pathsVary",
        entry_id as "entryId", counted_in as "group", person_ids as "personIds"
      from (
        select coalesce(family_id, launch_id) as id, family_id is not null as paths_vary, entry_id, counted_in,
          json_agg(launch_id) as launch_ids, json_agg(person_id) as person_ids, count(*) as size
        from ${heldInstallations} left join joined on joined.id = launch_id
        where launch_id = any(array(select id from wanted)) and ${inGroups(isAmong(accounts.countedIn, groups))} group by 1, 2, 3, 4
      ) as alike, lateral (select server_id, launch from ${launches} where id = (launch_ids ->> 0)::uuid offset 0) as own
      order by paths_vary, size desc, alike.id, entry_id, counted_in`,
  );
  const known = await createEntryReader(db)(rows.map(({ entryId }) => entryId));
  const uses = await mapPaced(
    rows,
    ({ serverId, id, launchIds, launch, pathsVary, entryId, group, personIds }) => {
      const entry = known.get(entryId);
      return (
        entry && {
          serverId: withoutDashes(serverId),
          id: withoutDashes(id),
          launchIds,
          launch: launchInUse(launch, entry),
          pathsVary,
          entry,
          group,
          personIds,
          size: personIds.length,
        }
      );
    },
  );
  return uses.filter((use) => use !== undefined);
}

/** A family's launches have the same ones. */
export function readKeysOf(db: Database, uses: Use[]): Promise<string[]> {
  const ids = uses.flatMap(({ launchIds }) => launchIds.slice(0, 1));
  return readLookUpKeys(db, isAmong(launches.id, ids));
}

export function countPeople(items: readonly { personIds: number[] }[]): number {
  const people = new Set<number>();
  for (const { personIds } of items) for (const id of personIds) people.add(id);
  return people.size;
}

/** The items that share a key, with the most people first. */
export function byPeople<Item extends { personIds: number[] }, Key>(
  items: readonly Item[],
  keyOf: (item: Item) => Key,
): { key: Key; people: number; items: [Item, ...Item[]] }[] {
  return [...groupBy(items, keyOf)]
    .map(([key, alike]) => ({ key, people: countPeople(alike), items: alike }))
    .sort((one, other) => other.people - one.people);
}
