// The rows that a preview lists. A family has one, since a loss that is spread over everyone's own folders may be the largest.
import { identifyServer, launchKey, type PlacedLaunch } from "@ambit/launch/identity";
import { type Impact, type ImpactRow, impactEffects } from "@ambit/schema";
import type { Effect } from "./effects.ts";
import type { HeldLaunch } from "./held.ts";

const LISTED_ROWS = 200;

/** Its server is worked out only if it is listed. */
export type Row = Omit<ImpactRow, "serverKey"> & { launch: PlacedLaunch };

/** The effects of one kind on a launch or a family, in one client. */
interface Tally {
  /** The one with the most installations, which gives the row its name and its reason. */
  commonest: Omit<Effect, "holding"> & { size: number; entry: Effect["holding"]["entry"] };
  launch: PlacedLaunch;
  installations: number;
  groups: Set<string>;
  pathsVary: boolean;
}

function tallyInto(tallies: Map<string, Tally>, held: HeldLaunch, effects: Effect[]): void {
  const { launch, familyId } = held;
  for (const { holding, ...change } of effects) {
    const { entry, situation, members, pathsVary } = holding;
    const key = `${familyId} ${change.client} ${change.effect} ${change.enforced} ${entry.guard && launchKey(entry.guard)}`;
    const commonest = { ...change, entry, size: members.length };
    const tally = tallies.get(key) ?? { commonest, launch, installations: 0, groups: new Set(), pathsVary };
    tallies.set(key, tally);
    tally.pathsVary ||=
      pathsVary || (launch !== tally.launch && launchKey(launch) !== launchKey(tally.launch));
    if (members.length > tally.commonest.size) Object.assign(tally, { commonest, launch });
    tally.installations += members.length;
    tally.groups.add(situation.group);
  }
}

function rowOf({ commonest, launch, installations, groups, pathsVary }: Tally): Row {
  const { effect, enforced, reason, client, entry } = commonest;
  const { command, url } = entry.guard ?? launch;
  return {
    effect,
    enforced,
    reason,
    client,
    launch,
    name: entry.name,
    command,
    url,
    pathsVary: pathsVary || undefined,
    installations,
    groups: [...groups].sort(),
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
    tallyInto(held.familyId ? this.#ofFamilies : own, held, effects);
    for (const tally of own.values()) this.add(rowOf(tally));
  }

  finish(): Pick<Impact, "items" | "moreItems"> {
    for (const tally of this.#ofFamilies.values()) this.add(rowOf(tally));
    return {
      items: this.#rows.map(({ launch, ...row }) => ({ ...row, serverKey: identifyServer(launch).key })),
      moreItems: this.#count - this.#rows.length,
    };
  }
}
