import {
  type ClientId,
  type DeviceRollout,
  type GroupRollout,
  type Page,
  type Parsed,
  type Proof,
  type RolloutState,
  rolloutStates,
} from "@ambit/schema";
import { and, count, eq, type SQL, sql } from "drizzle-orm";
import { isCounted, isStale } from "../../fleet/devices/status.ts";
import { devices, type Unenforced } from "../../fleet/devices/tables.ts";
import { anyHolds, type Database } from "../../platform/database/database.ts";
import { ascending, readPage } from "../../platform/paging.ts";
import { readGroupNames } from "../../policy/groups/queries.ts";
import { judgeDevices } from "../exposure/unenforced.ts";
import { type CurrentRelease, provesRelease, readCurrentReleases } from "../stored/current.ts";

const worstFirst: RolloutState[] = [
  "altered",
  "not enforced",
  "shadowed",
  "widened",
  "client too old",
  "pending",
  "unknown",
  "in force",
];

type Progress = Pick<DeviceRollout, "state" | "clients" | "lacksGuard">;
type DeviceQuery = Parsed<"GET /rollout/devices", "query">;

type Standing = { group: string; proof: Proof | null; unenforced: Unenforced | null };

/** Equal for the devices whose progress is alike. A fleet has few such kinds, whatever its size. */
const kindKey = sql<string>`concat_ws(' ', group_name, unenforced_in, proof_summary)`;

/** A client that loads a denied server is never `in force`, however right its files are. */
export function withUnenforced(
  clients: Proof["clients"],
  unenforced?: Unenforced | null,
): Progress["clients"] {
  const others = clients.filter(
    ({ client, state }) => state !== "in force" || !(client in (unenforced ?? {})),
  );
  const loading = (Object.entries(unenforced ?? {}) as [ClientId, string][])
    .filter(([id]) => !others.some(({ client }) => client === id))
    .map(([client, detail]) => ({ client, state: "not enforced" as const, detail }));
  return [...loading, ...others];
}

/** Holds a device's last proof against the release that its group has now. */
function progressOf({ group, proof, unenforced }: Standing, current: Map<string, CurrentRelease>): Progress {
  const release = current.get(group);
  if (!proof || !release) return { state: "unknown", clients: [], lacksGuard: false };
  if (!provesRelease(proof, release)) {
    const detail = `The device has not proved release ${release.number} of the group ${group} yet.`;
    const clients = proof.clients.map(({ client }) => ({ client, state: "pending" as const, detail }));
    return { state: "pending", clients, lacksGuard: false };
  }
  const lacksAutomaticGuard =
    release.settings.automaticGuard && (proof.automaticGuard?.state ?? "off") === "off";
  const lacksGuard = lacksAutomaticGuard || (release.hasGuardedServers && !proof.hasGuard);
  const clients = withUnenforced(proof.clients, unenforced);
  const state = worstFirst.find((candidate) => clients.some((client) => client.state === candidate));
  return { state: state ?? "in force", clients, lacksGuard };
}

/** Of the devices that are neither revoked nor retired. */
async function readKinds(
  db: Database,
  current: Map<string, CurrentRelease>,
  among?: SQL,
): Promise<(Progress & { key: string; group: string; devices: number; stale: number })[]> {
  const kinds = await db
    .select({
      key: kindKey,
      group: devices.groupName,
      proof: sql<Proof | null>`proof_summary::json`,
      unenforced: sql<Unenforced | null>`(select json_object_agg(client, '') from unnest(string_to_array(unenforced_in, ',')) as client)`,
      devices: count(),
      stale: sql<number>`count(*) filter (where ${isStale})`,
    })
    .from(devices)
    .where(and(isCounted, among))
    .groupBy(devices.groupName, devices.unenforcedIn, devices.proofSummary);
  return kinds.map((kind) => ({ ...kind, ...progressOf(kind, current) }));
}

function noStates(): Record<RolloutState, number> {
  return Object.fromEntries(rolloutStates.map((state) => [state, 0])) as Record<RolloutState, number>;
}

export async function readRollout(db: Database): Promise<GroupRollout[]> {
  await judgeDevices(db);
  const current = await readCurrentReleases(db);
  const kinds = await readKinds(db, current);
  return [...(await readGroupNames(db))].map((name) => {
    const totals = { devices: 0, stale: 0, lackingGuard: 0, states: noStates() };
    const clients = new Map<ClientId, Record<RolloutState, number>>();
    for (const kind of kinds.filter(({ group }) => group === name)) {
      totals.devices += kind.devices;
      totals.stale += kind.stale;
      totals.states[kind.state] += kind.devices;
      if (kind.lacksGuard) totals.lackingGuard += kind.devices;
      for (const { client, state } of kind.clients) {
        const states = clients.get(client) ?? noStates();
        states[state] += kind.devices;
        clients.set(client, states);
      }
    }
    const release = current.get(name);
    return {
      name,
      release: release
        ? { ...release.settings, number: release.number, at: release.createdAt.toISOString() }
        : null,
      ...totals,
      clients: [...clients.keys()]
        .sort()
        .map((client) => ({ client, states: clients.get(client) ?? noStates() })),
    };
  });
}

function isWanted(progress: Progress, { client, state, only }: DeviceQuery): boolean {
  if (only === "lacking-guard" && !progress.lacksGuard) return false;
  const subject = client ? progress.clients.find((item) => item.client === client) : progress;
  return subject !== undefined && (!state || subject.state === state);
}

async function byProgress(
  db: Database,
  current: Map<string, CurrentRelease>,
  query: DeviceQuery,
  among: SQL | undefined,
): Promise<SQL | undefined> {
  if (!query.client && !query.state && query.only !== "lacking-guard") return undefined;
  const keys = (await readKinds(db, current, among))
    .filter((kind) => isWanted(kind, query))
    .map(({ key }) => key);
  return sql`${kindKey} = any(${sql.param(keys)}::text[])`;
}

export async function listRolloutDevices(db: Database, query: DeviceQuery): Promise<Page<DeviceRollout>> {
  const { id, hostname, platform, groupName: group, proof, unenforced, lastSeenAt } = devices;

  const stale = sql<boolean>`${isStale}`;
  await judgeDevices(db);
  const current = await readCurrentReleases(db);
  const isAskedFor = and(
    query.group ? eq(group, query.group) : undefined,
    query.only === "stale" ? isStale : undefined,
    anyHolds([hostname], query.q),
  );
  const matching = and(isCounted, isAskedFor, await byProgress(db, current, query, isAskedFor));
  const page = await readPage(query, ascending(hostname, id), matching, (position) =>
    db
      .select({ id, hostname, platform, group, proof, unenforced, lastSeenAt, stale, position })
      .from(devices),
  );
  const items = page.items.map((row) => ({
    ...row,
    ...progressOf(row, current),
    release: row.proof?.release ?? null,
  }));
  return { ...page, items };
}
