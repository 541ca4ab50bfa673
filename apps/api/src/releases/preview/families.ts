// One launch is judged for its whole family, apart from those that a policy, a client or a device may treat otherwise.
import { clientsGoingByName, singledOutBy } from "@ambit/policy/release";
import { type SQL, sql } from "drizzle-orm";
import { launchId } from "../../fleet/inventory/ids.ts";
import { entries, launches } from "../../fleet/inventory/tables.ts";
import { withoutDashes } from "../../platform/database/content-id.ts";
import { type Database, idsOf, rowsOf } from "../../platform/database/database.ts";
import { isAmong } from "../../platform/database/many-rows.ts";
import { mapPaced } from "../../platform/give-way.ts";
import { mayMatch } from "../../review/assessment/draft.ts";
import type { Plan } from "../plan/plan.ts";
import { contendedIn, type Member } from "./members.ts";
import { isInSlice, type Slice } from "./slices.ts";

/** Some of these clients match each argument against a pattern, which may take one path and not another. */
export const mayTellPathsApart = sql`entry_id in (
  select id from ${entries} where clients && ${sql.param(clientsGoingByName)}::text[])`;

/** Gives a query for a slice's launches that have a family: their `id`, their `family_id`, and whether each `is_apart`. */
export async function createFamilyQuery(
  db: Database,
  { steps }: Plan,
  members: Map<number, Member>,
): Promise<(slice: Slice) => SQL> {
  const policies = steps.flatMap(({ before, after }) => [before?.policy ?? [], after.policy]).flat();
  const singled = await mapPaced(new Set(policies), (policy) => {
    const { commands, lookUpKeys } = singledOutBy(policy);
    return { lookUpKeys, ids: commands.map((command) => launchId({ command })) };
  });
  const ids = [...singled.flatMap((each) => each.ids), ...contendedIn(members).map(withoutDashes)];
  const keys = singled.flatMap(({ lookUpKeys }) => lookUpKeys);
  const query = sql`select distinct family_id as id from ${launches} where family_id is not null and ${mayMatch(keys)}`;
  const families = keys.length === 0 ? [] : idsOf(await rowsOf<{ id: string }>(db, query));
  return (slice) => {
    const own = ids.filter((id) => id >= slice.first && id <= slice.last);
    return sql`
      select id, family_id, ${isAmong(launches.id, own)} or ${isAmong(launches.familyId, families)} as is_apart
      from ${launches} where family_id is not null and ${isInSlice(launches.id, slice)}`;
  };
}
