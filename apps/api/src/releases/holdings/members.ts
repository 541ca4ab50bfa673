// The accounts that a plan concerns, and what their devices add to their verdicts under `reporter` delivery.
import type { PlacedLaunch } from "@ambit/launch/identity";
import { type Abilities, clientsGoingByName, rivalsOf, type ServerInUse } from "@ambit/policy/release";
import { lookUpKeysOfRule } from "@ambit/policy/server-rules";
import { REDACTED } from "@ambit/schema";
import { and, type SQL, sql } from "drizzle-orm";
import { devices } from "../../fleet/devices/tables.ts";
import { createEntryReader } from "../../fleet/inventory/entry-reader.ts";
import { heldInstallations } from "../../fleet/inventory/held.ts";
import { serversInClients } from "../../fleet/inventory/identified.ts";
import { accounts, entries, installations, launches } from "../../fleet/inventory/tables.ts";
import { containing, type Database, idsOf, rowsOf } from "../../platform/database/database.ts";
import { isAmong } from "../../platform/database/many-rows.ts";
import { giveWay } from "../../platform/give-way.ts";
import { chunksOf, groupBy } from "../../platform/group-by.ts";
import { mayMatch } from "../../review/assessment/draft.ts";
import type { Step } from "../plan/plan.ts";
import { abilities, mayLackAbility } from "../stored/devices.ts";
import { deniesAmong } from "../stored/policies.ts";

const DEVICES_AT_ONCE = 200;

/** Accounts that share one are judged together. */
export interface Situation {
  group: string;
  abilities?: Abilities;
  /** The servers of one device that may bear on each other. */
  others?: ServerInUse[];
}

/** An account in one of a plan's groups. */
export interface Member {
  id: number;
  personId: number;
  installationCount: number;
  situation: Situation;
  /** For its launches that have a rival on its device. */
  contended?: { launchIds: Set<string>; situation: Situation };
}

/** By id. They are matched to their installations here, which is five times as quick as a join for each slice. */
export async function readMembers(
  db: Database,
  steps: Step[],
  atStake: SQL | undefined,
): Promise<Map<number, Member>> {
  const groups = await rowsOf<{ group: string; ids: number[]; people: number[]; sizes: number[] }>(
    db,
    sql`
      select counted_in as "group", json_agg(id) as ids, json_agg(person_id) as people, json_agg(installation_count) as sizes
      from ${accounts} where ${isIn(steps)} group by 1`,
  );
  const members = new Map<number, Member>();
  for (const { group, ids, people, sizes } of groups) {
    const situation = { group };
    for (const [index, id] of ids.entries())
      members.set(id, { id, situation, personId: people[index] ?? 0, installationCount: sizes[index] ?? 0 });
  }
  const onDevice = steps.filter(({ before, after }) =>
    [before, after].some((version) => version?.policy.delivery === "reporter"),
  );
  if (onDevice.length === 0) return members;
  await addAbilities(db, onDevice, members);
  for (const some of chunksOf(await findDevicesWithRivals(db, onDevice, atStake), DEVICES_AT_ONCE))
    await addRivals(db, some, members);
  return members;
}

/** The launches that have a rival on somebody's device. */
export function contendedIn(members: Map<number, Member>): string[] {
  return [...members.values()].flatMap(({ contended }) => (contended ? [...contended.launchIds] : []));
}

function isIn(steps: Step[]): SQL {
  return isAmong(
    accounts.countedIn,
    steps.map(({ name }) => name),
  );
}

async function addAbilities(db: Database, steps: Step[], members: Map<number, Member>): Promise<void> {
  const kinds = await rowsOf<Situation & { ids: number[] }>(
    db,
    sql`
      select counted_in as "group", ${abilities} as abilities, json_agg(accounts.id) as ids
      from ${devices} join ${accounts} on device_id = devices.id where ${mayLackAbility} and ${isIn(steps)}
      group by counted_in, capability, proof_summary`,
  );
  for (const { ids, ...situation } of kinds)
    for (const member of ids.flatMap((id) => members.get(id) ?? [])) member.situation = situation;
}

/**
 * Those with a name twice in a client that goes by names, with one command in two projects, or with a denied launch that its
 * command alone cannot stop.
 */
async function findDevicesWithRivals(
  db: Database,
  steps: Step[],
  atStake: SQL | undefined,
): Promise<string[]> {
  const rules = new Set(
    steps.flatMap(({ before, after }) => [...(before?.policy.rules ?? []), ...after.policy.rules]),
  );
  const isHardToDeny = sql`launch_id = any(array(
    select id from ${launches} where ${mayMatch(deniesAmong([...rules]).flatMap(lookUpKeysOfRule))}
      and (launch ? 'project' or launch::text like ${containing(REDACTED)})))`;
  const goesByName = sql`clients && ${sql.param(clientsGoingByName)}::text[]`;
  const isOfProject = sql`launch ? 'project'`;

  function twice(joined: SQL, condition: SQL, alike: SQL): SQL {
    const isConcerned =
      atStake &&
      sql`device_id = any(array(
        select device_id from ${heldInstallations} ${joined} where launch_id = any(array(${atStake})) and ${condition}))`;
    return sql`select device_id as id from ${heldInstallations} ${joined}
      where ${and(condition, isIn(steps), isConcerned)} group by device_id, ${alike} having count(*) > 1`;
  }

  const query = sql`
    ${twice(sql`join ${entries} on entries.id = entry_id`, goesByName, sql`clients, lower(entry ->> 'name')`)}
    union ${twice(sql`join ${launches} on launches.id = launch_id`, isOfProject, sql`launch -> 'command'`)}
    union select device_id from ${heldInstallations} where ${isHardToDeny} and ${isIn(steps)}`;
  return idsOf(await rowsOf<{ id: string }>(db, query));
}

async function addRivals(db: Database, deviceIds: string[], members: Map<number, Member>): Promise<void> {
  const rows = await rowsOf<{
    deviceId: string;
    accountId: number;
    launchId: string;
    entryId: string;
    launch: PlacedLaunch;
  }>(
    db,
    sql`
      select device_id as "deviceId", account_id as "accountId", launch_id as "launchId", entry_id as "entryId",
        (select launch from ${launches} where id = launch_id)
      from ${accounts}, lateral (select * from ${installations} where account_id = accounts.id and ended_at is null offset 0) as own
      where ${isAmong(accounts.deviceId, deviceIds)} and counted_in is not null`,
  );
  const known = await createEntryReader(db)(rows.map(({ entryId }) => entryId));
  for (const own of groupBy(rows, ({ deviceId }) => deviceId).values()) {
    await giveWay();
    const held = own.flatMap(({ accountId, launchId, entryId, launch }) => {
      const entry = known.get(entryId);
      return entry ? serversInClients(launch, entry).map((server) => ({ accountId, launchId, server })) : [];
    });
    const all = held.map(({ server }) => server);
    const contended = held.filter(({ server }) => rivalsOf(server, all));
    const others = [
      ...new Set([
        ...contended.map(({ server }) => server),
        ...all.filter(({ client }) => clientsGoingByName.includes(client)),
      ]),
    ];
    for (const [accountId, list] of groupBy(contended, (each) => each.accountId)) {
      const member = members.get(accountId);
      const launchIds = new Set(list.map(({ launchId }) => launchId));
      if (member) member.contended = { launchIds, situation: { ...member.situation, others } };
    }
  }
}
