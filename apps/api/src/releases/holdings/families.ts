// One launch is judged for its whole family, apart from those that a policy or a device may treat otherwise.
import { singledOutBy } from "@ambit/policy/release";
import { type SQL, sql } from "drizzle-orm";
import { launchId } from "../../fleet/inventory/ids.ts";
import { installations, launches } from "../../fleet/inventory/tables.ts";
import { withoutDashes } from "../../platform/database/content-id.ts";
import { type Database, idsOf, rowsOf } from "../../platform/database/database.ts";
import { isAmong } from "../../platform/database/many-rows.ts";
import { mapPaced } from "../../platform/give-way.ts";
import { readingAhead } from "../../platform/read-ahead.ts";
import { mayMatch } from "../../review/assessment/draft.ts";
import type { Plan } from "../plan/plan.ts";
import { createHeldReader, type HeldRow } from "./held.ts";
import { contendedIn, type Member } from "./members.ts";
import { isInSlice, type Slice } from "./slices.ts";

/** Past this many, the rows that wait for the rest of their families are judged as they are, to bound the memory. */
const MOST_WAITING_ROWS = 20_000;

/** What is judged launch by launch. */
interface Apart {
  launchIds: string[];
  familyIds: string[];
}

async function readApart(db: Database, { steps }: Plan, members: Map<number, Member>): Promise<Apart> {
  const singled = await mapPaced(steps, ({ before, after }) => {
    const { commands, lookUpKeys } = singledOutBy(before ? [before.policy, after.policy] : [after.policy]);
    return { lookUpKeys, ids: commands.map((command) => launchId({ command })) };
  });
  const keys = singled.flatMap(({ lookUpKeys }) => lookUpKeys);
  const query = sql`select distinct family_id as id from ${launches} where family_id is not null and ${mayMatch(keys)}`;
  return {
    launchIds: [...singled.flatMap(({ ids }) => ids), ...contendedIn(members).map(withoutDashes)],
    familyIds: keys.length === 0 ? [] : idsOf(await rowsOf<{ id: string }>(db, query)),
  };
}

function familiesIn(slice: Slice, { launchIds, familyIds }: Apart): SQL {
  const ids = launchIds.filter((id) => id >= slice.first && id <= slice.last);
  return sql`
    select id, family_id, ${isAmong(launches.id, ids)} or ${isAmong(launches.familyId, familyIds)} as is_apart
    from ${launches} where family_id is not null and ${isInSlice(launches.id, slice)}`;
}

function addToFamily(waiting: Map<string, HeldRow>, row: HeldRow): void {
  const key = `${row.familyId} ${row.entryId}`;
  const first = waiting.get(key);
  if (!first) return void waiting.set(key, row);
  first.accountIds += `,${row.accountIds}`;
  // No launch is in two slices.
  first.pathsVary = true;
}

/** The rows of each slice in turn. A family is spread over all of them, so its rows come with the last. */
export async function* readByFamily(
  db: Database,
  plan: Plan,
  members: Map<number, Member>,
  slices: Slice[],
): AsyncGenerator<HeldRow[]> {
  const apart = await readApart(db, plan, members);
  const readHeld = createHeldReader(db);
  const read = readingAhead(slices, async (slice) => {
    const rows = await readHeld(members, isInSlice(installations.launchId, slice), familiesIn(slice, apart));
    return { rows, isLast: slice === slices.at(-1) };
  });
  const waiting = new Map<string, HeldRow>();
  for await (const { rows, isLast } of read) {
    for (const row of rows) if (row.isForFamily) addToFamily(waiting, row);
    const joined = isLast || waiting.size > MOST_WAITING_ROWS ? [...waiting.values()] : [];
    if (joined.length > 0) waiting.clear();
    yield [...rows.filter(({ isForFamily }) => !isForFamily), ...joined];
  }
}
