import type { PlacedLaunch } from "@ambit/launch/identity";
import type { LaunchInUse } from "@ambit/policy/server-rules";
import type { SQL } from "drizzle-orm";
import { and, sql } from "drizzle-orm";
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

/** One launch, configured in one way, by some people of one group. */
export interface Use {
  serverId: string;
  launchId: string;
  launch: LaunchInUse;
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

/** Of the launches whose ids a query gives, in these groups or else in all. Commonest first. */
export async function readUses(db: Database, launchIds: SQL, groups: string[] = []): Promise<Use[]> {
  // With the array and the offset, PostgreSQL looks each launch up, where it would read both tables whole.
  const where = and(
    sql`launch_id = any(array(${launchIds}))`,
    groups.length > 0 ? isAmong(accounts.countedIn, groups) : undefined,
  );
  const rows = await rowsOf<Omit<Use, "size" | "entry"> & { entryId: string }>(
    db,
    sql`
      select server_id as "serverId", launch_id as "launchId", launch, entry_id as "entryId", counted_in as "group", person_ids as "personIds" from (
        select launch_id, entry_id, counted_in, json_agg(person_id) as person_ids, count(*) as size
        from ${heldInstallations} where ${where} group by 1, 2, 3
      ) as alike, lateral (select server_id, launch from ${launches} where id = launch_id offset 0) as own
      order by size desc, launch_id, entry_id, counted_in`,
  );
  const known = await createEntryReader(db)(rows.map(({ entryId }) => entryId));
  const uses = await mapPaced(rows, ({ serverId, launchId, launch, entryId, group, personIds }) => {
    const entry = known.get(entryId);
    return (
      entry && {
        serverId: withoutDashes(serverId),
        launchId: withoutDashes(launchId),
        launch: launchInUse(launch, entry),
        entry,
        group,
        personIds,
        size: personIds.length,
      }
    );
  });
  return uses.filter((use) => use !== undefined);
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
