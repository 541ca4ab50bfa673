// Who has each launch, as a preview reads it.
import type { PlacedLaunch } from "@ambit/launch/identity";
import { and, type SQL, sql } from "drizzle-orm";
import { createEntryReader } from "../../fleet/inventory/entry-reader.ts";
import { isAtStake } from "../../fleet/inventory/overlaps.ts";
import { type Entry, installations, launches } from "../../fleet/inventory/tables.ts";
import { type Database, rowsOf } from "../../platform/database/database.ts";
import { isAmong } from "../../platform/database/many-rows.ts";
import { groupBy } from "../../platform/group-by.ts";
import type { Member, Situation } from "./members.ts";

/** Up to this many accounts are named in the query, so that a small group's preview reads nothing of the others. */
const MOST_NAMED_ACCOUNTS = 10_000;

/** Who has a launch with an entry. */
export interface HeldRow {
  launchId: string;
  /** As JSON. */
  launch: string;
  familyId: string | null;
  /** The launch stands for all of its family that are not judged apart. */
  isForFamily: boolean;
  /** Some of these accounts have another launch of the family, so this one may not be theirs. */
  pathsVary: boolean;
  entryId: string;
  entry: Entry;
  /** With commas between them. */
  accountIds: string;
}

/** One launch, configured in one way, by some accounts that are in the same situation. */
export interface Holding extends Pick<HeldRow, "entry" | "pathsVary"> {
  situation: Situation;
  members: Member[];
}

export interface HeldLaunch {
  launch: PlacedLaunch;
  familyId: string | null;
  holdings: Holding[];
}

/** `families` is a query for the `id`, `family_id` and `is_apart` of launches. Without it, each launch stands for itself. */
type HeldReader = (
  members: Map<number, Member>,
  which: SQL | undefined,
  families?: SQL,
) => Promise<HeldRow[]>;

/** It matches no launch. */
const NO_FAMILIES = sql`select null::uuid as id, null::uuid as family_id, true as is_apart`;

/** Gives a function that reads what a release can affect of these members' installations that meet a condition. */
export function createHeldReader(db: Database): HeldReader {
  const readEntries = createEntryReader(db);
  return async (members, which, families = NO_FAMILIES) => {
    const isTheirs =
      members.size > MOST_NAMED_ACCOUNTS ? undefined : isAmong(installations.accountId, [...members.keys()]);
    const rows = await rowsOf<Omit<HeldRow, "entry">>(
      db,
      sql`
        select ids[1] as "launchId", (select launch::text from ${launches} where id = ids[1]), family_id as "familyId",
          own_id is null as "isForFamily", ids[1] <> any(ids) as "pathsVary", entry_id as "entryId", account_ids as "accountIds"
        from (
          select case when coalesce(is_apart, true) then launch_id end as own_id, family_id, entry_id,
            array_agg(launch_id) as ids, string_agg(account_id::text, ',') as account_ids
          from ${installations} left join (${families}) as families on families.id = launch_id
          where ended_at is null and ${and(which, isTheirs)} group by own_id, family_id, entry_id
        ) as held order by 1, entry_id`,
    );
    const known = await readEntries(rows.map(({ entryId }) => entryId));
    return rows
      .map((row) => Object.assign(row, { entry: known.get(row.entryId) }))
      .filter((row): row is HeldRow => row.entry !== undefined && isAtStake(row.entry));
  };
}

/** Each is parsed only at its turn, so that it is garbage before the collector has had to move it. */
export function* launchesIn(rows: HeldRow[], members: Map<number, Member>): Generator<HeldLaunch> {
  let holdings: Holding[] = [];
  for (const [index, { launchId, launch, familyId, pathsVary, entry, accountIds }] of rows.entries()) {
    const holders = (JSON.parse(`[${accountIds}]`) as number[])
      .map((id) => members.get(id))
      .filter((each) => each !== undefined);
    const bySituation = groupBy(holders, ({ situation, contended }) =>
      contended?.launchIds.has(launchId) ? contended.situation : situation,
    );
    for (const [situation, alike] of bySituation)
      holdings.push({ entry, situation, members: alike, pathsVary });
    if (launchId === rows[index + 1]?.launchId) continue;
    yield { launch: JSON.parse(launch) as PlacedLaunch, familyId, holdings };
    holdings = [];
  }
}
