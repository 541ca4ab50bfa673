// The rows that a preview lists. A family has one, since a loss that is spread over everyone's own folders may be the largest.
import { identifyServer, launchKey, type PlacedLaunch } from "@ambit/launch/identity";
import { type Impact, type ImpactRow, impactEffects } from "@ambit/schema";
import type { HeldLaunch } from "../holdings/held.ts";
import type { Effect } from "./effects.ts";

const LISTED_ROWS = 200;

/** Its server is worked out only if it is listed. */
export type Row = Omit<ImpactRow, "serverKey"> & { launch: PlacedLaunch };

/** The effects of one kind on a launch or a family, in one client. */
interface Tally {
  row: Row;
  /** The installations of its largest holding, which gives the row its launch, its name and its reason. */
  largest: number;
}

function rowOf(launch: PlacedLaunch, { effect, enforced, reason, client, holding }: Effect): Row {
  const { command, url } = holding.entry.guard ?? launch;
  const { name } = holding.entry;
  return { effect, enforced, reason, client, launch, name, command, url, installations: 0, groups: [] };
}

function addTo(tallies: Map<string, Tally>, { launch, familyId }: HeldLaunch, effect: Effect): void {
  const { entry, situation, members, pathsVary } = effect.holding;
  const key = [
    familyId,
    effect.client,
    effect.effect,
    effect.enforced,
    entry.guard && launchKey(entry.guard),
  ].join();
  const tally = tallies.get(key) ?? { row: rowOf(launch, effect), largest: members.length };
  tallies.set(key, tally);
  const { row } = tally;
  if (pathsVary || (launch !== row.launch && launchKey(launch) !== launchKey(row.launch)))
    row.pathsVary = true;
  row.installations += members.length;
  if (!row.groups.includes(situation.group)) row.groups.push(situation.group);
  if (members.length <= tally.largest) return;
  tally.row = { ...row, ...rowOf(launch, effect), installations: row.installations, groups: row.groups };
  tally.largest = members.length;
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
    for (const { row } of own.values()) this.add(row);
  }

  finish(): Pick<Impact, "items" | "moreItems"> {
    for (const { row } of this.#ofFamilies.values()) this.add(row);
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
