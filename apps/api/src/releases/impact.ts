import { type Impact, type ImpactRow, impactEffects } from "@ambit/schema";
import { forEachCohort } from "../inventory/counted.ts";
import { groupBy } from "../inventory/group-by.ts";
import { findHolders } from "../inventory/holders.ts";
import type { Database } from "../platform/database.ts";
import type { Effect } from "./effects.ts";

const LISTED_ROWS = 200;

type Totals = Impact["totals"];

function noTotals(): Totals {
  return { loses: 0, switches: 0, gains: 0, unenforced: 0 };
}

/** A gain that no client enforces changes nothing for anyone, so it is in no total. */
function columnOf({ effect, enforced }: Effect): keyof Totals | undefined {
  if (enforced) return effect;
  return effect === "gains" ? undefined : "unenforced";
}

export function sumEffects(effects: Effect[]): Totals {
  const totals = noTotals();
  for (const effect of effects) {
    const column = columnOf(effect);
    if (column) totals[column] += effect.count;
  }
  return totals;
}

async function countPeople(db: Database, effects: Effect[]): Promise<Totals> {
  const people = noTotals();
  for (const [column, ofColumn] of groupBy(effects, columnOf)) {
    if (!column) continue;
    const cohorts = [...groupBy(ofColumn, ({ transition }) => transition)].flatMap(
      ([{ groups, platform }, list]) => {
        const installationIds = list.map(({ installation }) => installation.id);
        return groups.map((group) => ({ group, platform, installationIds }));
      },
    );
    people[column] = (await findHolders(db, cohorts, 0)).people;
  }
  return people;
}

function groupsOf(effects: Effect[]): string[] {
  const names = new Set<string>();
  for (const { installation, transition } of effects) {
    forEachCohort(installation, (group, platform) => {
      if (platform === transition.platform && transition.groups.includes(group)) names.add(group);
    });
  }
  return [...names].sort();
}

/** One row for each effect on a launch in a client, under its commonest name. */
function toRows(effects: Effect[]): { items: ImpactRow[]; moreItems: number } {
  // The inventory gives equal commands one array.
  const ofLaunches = groupBy(effects, ({ installation: { fact } }) => fact.command ?? fact.url);
  const rows = [...ofLaunches.values()]
    .flatMap((ofLaunch) => [...groupBy(ofLaunch, ({ effect, client }) => effect + client).values()])
    .map((list) => ({
      list,
      commonest: list.reduce((most, effect) => (effect.count > most.count ? effect : most)),
      installations: list.reduce((sum, { count }) => sum + count, 0),
    }));
  function rank({ effect, enforced }: Effect): number {
    return impactEffects.indexOf(effect) + (enforced ? 0 : impactEffects.length);
  }
  rows.sort(
    (first, second) =>
      rank(first.commonest) - rank(second.commonest) || second.installations - first.installations,
  );
  const items = rows.slice(0, LISTED_ROWS).map(({ list, commonest, installations }) => {
    const { effect, enforced, reason, client } = commonest;
    const { serverKey, name, command, url } = commonest.installation.fact;
    return {
      effect,
      enforced,
      reason,
      client,
      serverKey,
      name,
      command,
      url,
      installations,
      groups: groupsOf(list),
    };
  });
  return { items, moreItems: rows.length - items.length };
}

export async function describeImpact(
  db: Database,
  effects: Effect[],
  installations: number,
): Promise<Impact> {
  const byClient = [...groupBy(effects, ({ client }) => client)];
  return {
    installations,
    totals: sumEffects(effects),
    people: await countPeople(db, effects),
    clients: byClient
      .map(([client, list]) => ({ client, ...sumEffects(list) }))
      .sort((first, second) => first.client.localeCompare(second.client)),
    ...toRows(effects),
  };
}
