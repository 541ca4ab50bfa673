import { policyClient } from "@ambit/policy/clients";
import { installedBy, isInForce } from "@ambit/policy/release";
import { type ClientId, type Platform, platforms } from "@ambit/schema";
import { sql } from "drizzle-orm";
import { devices } from "../../fleet/devices/tables.ts";
import { accounts, entries, installations, traits } from "../../fleet/inventory/tables.ts";
import { clientTrait } from "../../fleet/inventory/traits.ts";
import { type Database, rowsOf } from "../../platform/database/database.ts";
import { giveWay } from "../../platform/give-way.ts";
import { groupBy } from "../../platform/group-by.ts";
import type { Plan, Step } from "../plan/plan.ts";
import { readFiles, type Version } from "../stored/builds.ts";
import type { FileEntry } from "../stored/tables.ts";
import type { Texts } from "../stored/texts.ts";
import type { Row } from "./rows.ts";

const GAIN = {
  effect: "gains",
  enforced: true,
  reason: "This client can allow a server only by installing it for everyone",
} as const;

type Installed = ReturnType<typeof installedBy>;

function filesOf(version: Version | undefined, platform: Platform): FileEntry[] {
  return version && version.policy.mode !== "monitor"
    ? version.build.outputs[platform].files.filter(isInForce)
    : [];
}

/** What a step installs on a platform and the release before it did not. */
async function newlyInstalled(texts: Texts, { before, after }: Step, platform: Platform): Promise<Installed> {
  const [was, now] = [filesOf(before, platform), filesOf(after, platform)];
  const changed = now.filter(
    ({ client, digest }) =>
      policyClient(client)?.installs && !was.some((file) => file.client === client && file.digest === digest),
  );
  const replaced = was.filter(({ client }) => changed.some((file) => file.client === client));
  const had = new Set(
    installedBy(await readFiles(texts, replaced)).map(({ client, name }) => `${client} ${name}`),
  );
  return installedBy(await readFiles(texts, changed)).filter(
    ({ client, name }) => !had.has(`${client} ${name}`),
  );
}

/** An account that has a client. */
interface User {
  personId: number;
  group: string;
  platform: Platform;
  /** Those of the wanted names that it has there already. */
  names: string[];
}

function readUsers(db: Database, client: ClientId, names: Set<string>): Promise<User[]> {
  return rowsOf(
    db,
    sql`
      select person_id as "personId", counted_in as "group", platform, coalesce(own.names, '[]') as names
      from ${traits} join ${accounts} on accounts.id = traits.account_id join ${devices} on devices.id = device_id
      left join (
        select account_id, json_agg(distinct entry ->> 'name') as names from ${installations} join ${entries} on entries.id = entry_id
        where ended_at is null and ${client} = any(clients) and entry ->> 'name' = any(${sql.param([...names])}::text[]) group by 1
      ) as own on own.account_id = accounts.id
      where trait = ${clientTrait(client)}`,
  );
}

/** A server that several groups or platforms get has one row, in which nobody is counted yet. */
async function findAdded({
  steps,
  texts,
}: Plan): Promise<{ group: string; platform: Platform; client: ClientId; rows: Row[] }[]> {
  const known = new Map<string, Row>();
  function rowOf({ client, name, launch }: Installed[number]): Row {
    const key = JSON.stringify([client, name, launch]);
    if (!known.has(key))
      known.set(key, { client, name, launch, groups: [], installations: 0, ...launch, ...GAIN });
    return known.get(key) as Row;
  }
  const added = [];
  for (const step of steps) {
    for (const platform of platforms) {
      const fresh = await newlyInstalled(texts, step, platform);
      for (const [client, rows] of groupBy(fresh.map(rowOf), (row) => row.client))
        added.push({ group: step.name, platform, client, rows });
    }
  }
  return added;
}

/** The servers that a release starts for people who did not have them, and those people. */
export async function findInstalls(
  db: Database,
  plan: Plan,
): Promise<{ rows: Row[]; personIds: Set<number> }> {
  const [gained, personIds] = [new Set<Row>(), new Set<number>()];
  for (const [client, places] of groupBy(await findAdded(plan), (place) => place.client)) {
    const all = await readUsers(
      db,
      client,
      new Set(places.flatMap(({ rows }) => rows.map(({ name }) => name))),
    );
    const byPlace = groupBy(all, ({ group, platform }) => `${group} ${platform}`);
    for (const { group, platform, rows } of places) {
      await giveWay();
      const users = byPlace.get(`${group} ${platform}`) ?? [];
      const holders = groupBy(
        users.flatMap(({ names }) => names),
        (name) => name,
      );
      for (const { personId, names } of users)
        if (rows.some(({ name }) => !names.includes(name))) personIds.add(personId);
      for (const row of rows) {
        const size = users.length - (holders.get(row.name)?.length ?? 0);
        if (size === 0) continue;
        gained.add(row);
        row.installations += size;
        if (!row.groups.includes(group)) row.groups.push(group);
      }
    }
  }
  return { rows: [...gained], personIds };
}
