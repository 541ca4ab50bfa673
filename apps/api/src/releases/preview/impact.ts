import { describeRule } from "@ambit/policy/server-rules";
import type { ClientId, Impact, Platform } from "@ambit/schema";
import type { Database } from "../../platform/database/database.ts";
import { readByFamily } from "../holdings/families.ts";
import { launchesIn } from "../holdings/held.ts";
import { readReach } from "../holdings/reach.ts";
import { slicesOf } from "../holdings/slices.ts";
import type { Plan } from "../plan/plan.ts";
import { createEffectFinder, type Effect } from "./effects.ts";
import { findInstalls } from "./installs.ts";
import { RowList } from "./rows.ts";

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

/** Runs the clients' evaluators on each distinct launch or family that the plan's groups have. */
export async function measureImpact(
  db: Database,
  plan: Plan,
  onProgress?: (share: number) => void,
): Promise<Measured> {
  const { members, atStake } = await readReach(db, plan);
  const size = [...members.values()].reduce((total, member) => total + member.installationCount, 0);
  const slices = await slicesOf(db, atStake, size);
  const findEffects = createEffectFinder(plan);
  const byClient = new Map<ClientId, Totals>();
  const people = new Map(columns.map((column) => [column, new Set<number>()]));
  const reached: Measured["reached"] = { macos: new Set(), linux: new Set(), windows: new Set() };
  const undenied = new Map<string, number>();
  const rows = new RowList();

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
  for await (const slice of readByFamily(db, plan, members, slices)) {
    onProgress?.(slicesJudged++ / slices.length);
    for (const held of launchesIn(slice, members)) {
      const effects = await findEffects(held);
      effects.forEach(add);
      rows.addEffects(held, effects);
    }
  }

  const installs = await findInstalls(db, plan);
  for (const row of installs.rows) {
    totalsIn(row.client).gains += row.installations;
    rows.add(row);
  }
  for (const person of installs.personIds) people.get("gains")?.add(person);

  const clients = [...byClient].map(([client, totals]) => ({ client, ...totals }));
  const impact = {
    installations: size,
    totals: totalsOf((column) => clients.reduce((total, client) => total + client[column], 0)),
    people: totalsOf((column) => people.get(column)?.size ?? 0),
    clients: clients.sort((one, other) => one.client.localeCompare(other.client)),
    ...rows.finish(),
  };
  return { impact, reached, undenied };
}
