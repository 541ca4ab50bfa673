// The rows that a preview lists. A family has one, since a loss that is spread over everyone's own folders may be the largest.
import { identifyServer, launchKey, type PlacedLaunch } from "@ambit/launch/identity";
import { withoutOwnPaths } from "@ambit/policy/release";
import { type Impact, type ImpactRow, impactEffects } from "@ambit/schema";
import type { HeldLaunch } from "../holdings/held.ts";
import type { Effect } from "./effects.ts";

const LISTED_ROWS = 200;

/** Its server is worked out only if it is listed. */
export type Row = Omit<ImpactRow, "serverKey"> & { launch: PlacedLaunch };

/** The effects of one kind on a launch or a family, in one client. */
interface Tally extends Pick<Row, "launch" | "command" | "url" | "installations" | "groups" | "pathsVary"> {
  /** Of its largest holding. */
  described: Pick<Row, "effect" | "enforced" | "client" | "reason" | "name">;
  largest: number;
}

/** A family's launches may be decided by different rules, and then they have different reasons. */
function keyOf(familyId: string | null, { client, effect, enforced, ruleId, holding }: Effect): string {
  const guard = holding.entry.guard && launchKey(holding.entry.guard);
  const ofFamily = familyId && [familyId, ruleId, guard && withoutOwnPaths(guard)];
  return [client, effect, enforced, ofFamily ?? guard].join();
}

function addTo(tallies: Map<string, Tally>, { launch, familyId }: HeldLaunch, added: Effect): void {
  const { effect, enforced, client, reason, holding } = added;
  const { entry, situation, members, pathsVary } = holding;
  const { command, url } = entry.guard ?? launch;
  const described = { effect, enforced, client, reason, name: entry.name };
  const key = keyOf(familyId, added);
  const tally = tallies.get(key) ?? {
    launch,
    command,
    url,
    installations: 0,
    groups: [],
    described,
    largest: 0,
  };
  tallies.set(key, tally);
  if (pathsVary || (familyId && launchKey({ command }) !== launchKey(tally))) tally.pathsVary = true;
  tally.installations += members.length;
  if (!tally.groups.includes(situation.group)) tally.groups.push(situation.group);
  if (members.length > tally.largest) [tally.described, tally.largest] = [described, members.length];
}

function rowOf({ described, launch, command, url, installations, groups, pathsVary }: Tally): Row {
  const { effect, enforced, client, reason, name } = described;
  const shown = pathsVary ? command?.map(withoutOwnPaths) : command;
  return {
    effect,
    enforced,
    client,
    reason,
    name,
    launch,
    command: shown,
    url,
    pathsVary,
    installations,
    groups,
  };
}

/** Enforced losses first, and within a kind the most installations. */
function byUrgency(one: Row, other: Row): number {
  return (
    Number(other.enforced) - Number(one.enforced) ||
    impactEffects.indexOf(one.effect) - impactEffects.indexOf(other.effect) ||
    other.installations - one.installations
  );
}

/** Keeps the most urgent rows, and counts the rest. */
export class RowList {
  /** A family's launches come at any time, so its rows are not complete until the end. */
  readonly #ofFamilies = new Map<string, Tally>();
  #rows: Row[] = [];
  #count = 0;

  add(row: Row): void {
    this.#count++;
    const last = this.#rows[LISTED_ROWS - 1];
    if (last && byUrgency(row, last) >= 0) return;
    this.#rows = [...this.#rows, row].sort(byUrgency).slice(0, LISTED_ROWS);
  }

  addEffects(held: HeldLaunch, effects: Effect[]): void {
    const own = new Map<string, Tally>();
    for (const effect of effects) addTo(held.familyId ? this.#ofFamilies : own, held, effect);
    for (const tally of own.values()) this.add(rowOf(tally));
  }

  finish(): Pick<Impact, "items" | "moreItems"> {
    for (const tally of this.#ofFamilies.values()) this.add(rowOf(tally));
    return {
      items: this.#rows.map(({ launch, ...row }) => ({
        ...row,
        groups: row.groups.sort(),
        serverKey: identifyServer(launch).key,
      })),
      moreItems: this.#count - this.#rows.length,
    };
  }
}
