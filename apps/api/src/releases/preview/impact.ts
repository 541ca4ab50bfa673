import { identifyServer, type PlacedLaunch } from "@ambit/launch/identity";
import { describeRule } from "@ambit/policy/server-rules";
import { type ClientId, type Impact, impactEffects, type Platform } from "@ambit/schema";
import { between, type SQL, sql } from "drizzle-orm";
import { installations } from "../../fleet/inventory/tables.ts";
import { type Database, rowsOf } from "../../platform/database/database.ts";
import { isAmong } from "../../platform/database/many-rows.ts";
import { groupBy } from "../../platform/group-by.ts";
import { readingAhead } from "../../platform/read-ahead.ts";
import type { Plan } from "../plan/plan.ts";
import { createEffectFinder, type Effect, type Row } from "./effects.ts";
import { createHeldReader, readReach } from "./held.ts";
import { findInstalls } from "./installs.ts";

const LISTED_ROWS = 200;
const INSTALLATIONS_AT_ONCE = 4000;
const LAUNCHES_AT_ONCE = 2000;

const columns = ["loses", "switches", "changes", "gains", "unenforced"] as const;
type Totals = Record<(typeof columns)[number], number>;

export interface Measured {
  impact: Impact;
  /** The groups in which somebody is affected on each platform. */
  reached: Record<Platform, Set<string>>;
  /** By what it denies, the installations that a standing deny no longer stops. */
  undenied: Map<string, number>;
}

function totalsOf(sizeOf: (column: keyof Totals) => number): Totals {
  return Object.fromEntries(columns.map((column) => [column, sizeOf(column)])) as Totals;
}

/** A gain that no client enforces changes nothing for anyone, so it is in no total. */
function columnOf({ effect, enforced }: Effect): keyof Totals | undefined {
  if (enforced) return effect;
  return effect === "gains" ? undefined : "unenforced";
}

/** A row for each effect on a launch in a client, under its commonest name. */
function rowsOfLaunch(launch: PlacedLaunch, effects: Effect[]): Row[] {
  const alike = groupBy(
    effects,
    ({ client, effect, enforced, holding }) =>
      `${client} ${effect} ${enforced} ${JSON.stringify(holding.entry.guard)}`,
  );
  return [...alike.values()].map((list) => {
    const { effect, enforced, reason, client, holding } = list.reduce((most, each) =>
      each.holding.members.length > most.holding.members.length ? each : most,
    );
    const { command, url } = holding.entry.guard ?? launch;
    const groups = [...new Set(list.map((each) => each.holding.situation.group))].sort();
    const installations = list.reduce((total, each) => total + each.holding.members.length, 0);
    return {
      effect,
      enforced,
      reason,
      client,
      launch,
      name: holding.entry.name,
      command,
      url,
      installations,
      groups,
    };
  });
}

/** Enforced losses first, and within a kind the most installations. */
function byUrgency(one: Row, other: Row): number {
  return (
    Number(other.enforced) - Number(one.enforced) ||
    impactEffects.indexOf(one.effect) - impactEffects.indexOf(other.effect) ||
    other.installations - one.installations
  );
}

/** Conditions on `installations` that between them cover what the plan could affect, each with whole launches. */
async function slicesOf(db: Database, atStake: SQL | undefined, size: number): Promise<SQL[]> {
  if (size === 0) return [];
  if (atStake) {
    const ids = (await rowsOf<{ id: string }>(db, sql`${atStake} order by id`)).map(({ id }) => id);
    return Array.from({ length: Math.ceil(ids.length / LAUNCHES_AT_ONCE) }, (_, index) =>
      isAmong(installations.launchId, ids.slice(index * LAUNCHES_AT_ONCE, (index + 1) * LAUNCHES_AT_ONCE)),
    );
  }
  // Ids are hashes, so equal ranges of them hold about equally many launches.
  const count = Math.ceil(size / INSTALLATIONS_AT_ONCE);
  const prefixAt = (index: number): number => Math.floor((index / count) * 16 ** 8);
  const idOf = (prefix: number, rest: string): string =>
    prefix.toString(16).padStart(8, "0").padEnd(32, rest);
  return Array.from({ length: count }, (_, index) =>
    between(installations.launchId, idOf(prefixAt(index), "0"), idOf(prefixAt(index + 1) - 1, "f")),
  );
}

/** Runs the clients' evaluators on each distinct launch that the plan's groups have. */
export async function measureImpact(
  db: Database,
  plan: Plan,
  onProgress?: (share: number) => void,
): Promise<Measured> {
  const { members, atStake } = await readReach(db, plan);
  const size = [...members.values()].reduce((total, member) => total + member.installationCount, 0);
  const slices = await slicesOf(db, atStake, size);
  const [readHeld, findEffects] = [createHeldReader(db), createEffectFinder(plan)];
  const byClient = new Map<ClientId, Totals>();
  const people = new Map(columns.map((column) => [column, new Set<number>()]));
  const reached: Measured["reached"] = { macos: new Set(), linux: new Set(), windows: new Set() };
  const undenied = new Map<string, number>();
  let items: Row[] = [];
  let rowCount = 0;

  function totalsIn(client: ClientId): Totals {
    const totals = byClient.get(client) ?? totalsOf(() => 0);
    byClient.set(client, totals);
    return totals;
  }

  function add(effect: Effect): void {
    const { entry, situation, members } = effect.holding;
    const totals = totalsIn(effect.client);
    reached[entry.platform].add(situation.group);
    const denied = effect.lostDeny && describeRule(effect.lostDeny);
    if (denied) undenied.set(denied, (undenied.get(denied) ?? 0) + members.length);
    const column = columnOf(effect);
    if (!column) return;
    totals[column] += members.length;
    const affected = people.get(column);
    for (const { personId } of members) affected?.add(personId);
  }

  let slicesJudged = 0;
  for await (const slice of readingAhead(slices, (which) => readHeld(members, which))) {
    onProgress?.(slicesJudged++ / slices.length);
    const lastListed = items[LISTED_ROWS - 1];
    for (const held of slice) {
      const effects = await findEffects(held);
      effects.forEach(add);
      const rows = rowsOfLaunch(held.launch, effects);
      items.push(...rows.filter((row) => !lastListed || byUrgency(row, lastListed) < 0));
      rowCount += rows.length;
    }
    items = items.sort(byUrgency).slice(0, LISTED_ROWS);
  }

  const installs = await findInstalls(db, plan);
  for (const { client, installations: gained } of installs.rows) totalsIn(client).gains += gained;
  for (const person of installs.personIds) people.get("gains")?.add(person);
  rowCount += installs.rows.length;
  items = [...items, ...installs.rows].sort(byUrgency).slice(0, LISTED_ROWS);

  const clients = [...byClient].map(([client, totals]) => ({ client, ...totals }));
  const impact = {
    installations: size,
    totals: totalsOf((column) => clients.reduce((total, client) => total + client[column], 0)),
    people: totalsOf((column) => people.get(column)?.size ?? 0),
    clients: clients.sort((one, other) => one.client.localeCompare(other.client)),
    items: items.map(({ launch, ...row }) => ({ ...row, serverKey: identifyServer(launch).key })),
    moreItems: rowCount - items.length,
  };
  return { impact, reached, undenied };
}
