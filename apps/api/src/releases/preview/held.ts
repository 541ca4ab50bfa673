import type { PlacedLaunch } from "@ambit/launch/identity";
import { platforms } from "@ambit/schema";
import { and, type SQL, sql } from "drizzle-orm";
import { createEntryReader } from "../../fleet/inventory/entry-reader.ts";
import { isAtStake } from "../../fleet/inventory/overlaps.ts";
import { type Entry, entries, installations, launches } from "../../fleet/inventory/tables.ts";
import { containing, type Database, rowsOf } from "../../platform/database/database.ts";
import { isAmong } from "../../platform/database/many-rows.ts";
import { giveWay } from "../../platform/give-way.ts";
import { groupBy } from "../../platform/group-by.ts";
import { mayBeOneOf, mayMatch } from "../../review/assessment/draft.ts";
import type { Plan, Step } from "../plan/plan.ts";
import { isUpToDate } from "../stored/builds.ts";
import { EMPTY_POLICY } from "../stored/policies.ts";
import { mayTellPathsApart } from "./families.ts";
import { contendedIn, type Member, readMembers, type Situation } from "./members.ts";
import { type PreviewScope, scopeOf } from "./scope.ts";

/** Up to this many accounts are named in the query, so that a small group's preview reads nothing of the others. */
const MOST_NAMED_ACCOUNTS = 10_000;

/** One launch, configured in one way, by some accounts that are in the same situation. */
export interface Holding {
  entry: Entry;
  situation: Situation;
  members: Member[];
  /** The launch stands for others of its family. */
  pathsVary: boolean;
}

export interface HeldLaunch {
  launch: PlacedLaunch;
  familyId: string | null;
  holdings: Holding[];
}

function transitionOf({ before, after }: Step): string {
  return [before?.build.policy, before?.build.builtBy, after.build.policy, after.build.builtBy].join(" ");
}

/** Together, the steps of the groups that go from one policy to one other. */
export function alikeSteps({ steps }: Plan): Iterable<[Step, ...Step[]]> {
  return groupBy(steps, transitionOf).values();
}

/** A query for the ids of the launches that a plan could affect. Undefined when that is all of them. */
async function launchesAtStake(plan: Plan): Promise<SQL | undefined> {
  const scopes: PreviewScope[] = [];
  for (const [{ before, after }] of alikeSteps(plan)) {
    // Rules say what files hold only where this version compiled them.
    if (![before, after].every((version) => !version || isUpToDate(version.build))) return undefined;
    for (const platform of platforms) {
      await giveWay();
      const scope = scopeOf(before?.policy ?? EMPTY_POLICY, after.policy, platform);
      if (!scope) return undefined;
      scopes.push(scope);
    }
  }
  const names = [...new Set(scopes.flatMap((scope) => scope.names))].map(containing);
  return sql`
    select id from ${launches} where ${mayMatch(scopes.flatMap(({ lookUpKeys }) => lookUpKeys))}
    union select id from ${launches} where ${mayBeOneOf(scopes.flatMap(({ deniedCommands }) => deniedCommands))}
    union select launch_id from ${installations} where ended_at is null and entry_id = any(array(
      select id from ${entries} where regexp_replace(lower(entry ->> 'name'), '[^a-z0-9]', '', 'g') like any(${sql.param(names)}::text[])
    ))`;
}

/** The plan's accounts, and a query for the ids of the launches that it could affect, unless that is all of them. */
export async function readReach(
  db: Database,
  plan: Plan,
): Promise<{ members: Map<number, Member>; atStake?: SQL }> {
  const ruled = await launchesAtStake(plan);
  const members = await readMembers(db, plan.steps, ruled);
  const atStake = ruled && sql`${ruled} union select unnest(${sql.param(contendedIn(members))}::uuid[])`;
  return { members, atStake };
}

/** Who has a launch with an entry. The last two are JSON. */
interface HeldRow {
  launchId: string;
  familyId: string | null;
  pathsVary: boolean;
  entryId: string;
  launch: string;
  accountIds: string;
}

/** Each is parsed only at its turn, so that it is garbage before the collector has had to move it. */
function* heldIn(
  rows: HeldRow[],
  known: Map<string, Entry>,
  members: Map<number, Member>,
): Generator<HeldLaunch> {
  let holdings: Holding[] = [];
  for (const [index, { launchId, familyId, pathsVary, entryId, launch, accountIds }] of rows.entries()) {
    const entry = known.get(entryId);
    if (entry && isAtStake(entry)) {
      const holders = (JSON.parse(accountIds) as number[])
        .map((id) => members.get(id))
        .filter((each) => each !== undefined);
      const bySituation = groupBy(holders, ({ situation, contended }) =>
        contended?.launchIds.has(launchId) ? contended.situation : situation,
      );
      for (const [situation, alike] of bySituation)
        holdings.push({ entry, situation, members: alike, pathsVary });
    }
    if (launchId === rows[index + 1]?.launchId) continue;
    yield { launch: JSON.parse(launch) as PlacedLaunch, familyId, holdings };
    holdings = [];
  }
}

type HeldReader = (
  members: Map<number, Member>,
  which: SQL | undefined,
  families?: SQL,
) => Promise<Iterable<HeldLaunch>>;

const NO_FAMILIES = sql`select null::uuid as id, null::uuid as family_id, true as is_apart`;

/**
 * Gives a function that reads what a release can affect of these members' installations that meet a condition. One launch
 * stands for all of its family that `families` does not set apart.
 */
export function createHeldReader(db: Database): HeldReader {
  const readEntries = createEntryReader(db);
  return async (members, which, families = NO_FAMILIES) => {
    const isTheirs =
      members.size > MOST_NAMED_ACCOUNTS ? undefined : isAmong(installations.accountId, [...members.keys()]);
    const rows = await rowsOf<HeldRow>(
      db,
      sql`
        select ids[1] as "launchId", family_id as "familyId", ids[1] <> any(ids) as "pathsVary", entry_id as "entryId",
          (select launch::text from ${launches} where id = ids[1]), account_ids::text as "accountIds"
        from (
          select array_agg(launch_id) as ids, family_id, entry_id, json_agg(account_id) as account_ids
          from ${installations} left join (${families}) as families on families.id = launch_id
          where ended_at is null and ${and(which, isTheirs)}
          group by case when is_apart is not false or ${mayTellPathsApart} then launch_id else family_id end, entry_id, family_id
        ) as held order by 1, 4`,
    );
    return heldIn(rows, await readEntries(rows.map(({ entryId }) => entryId)), members);
  };
}
