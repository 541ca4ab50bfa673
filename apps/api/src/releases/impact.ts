import { setImmediate } from "node:timers/promises";
import { launchKey } from "@ambit/policy/identity";
import { type Impact, type ImpactRow, impactEffects } from "@ambit/schema";
import { forEachCohort } from "../inventory/counted.ts";
import { groupBy } from "../inventory/group-by.ts";
import { countHolders, type InstallationsInCohort } from "../inventory/holders.ts";
import type { Database } from "../platform/database.ts";
import { type Effect, reaches } from "./effects.ts";
import type { Transition } from "./transitions.ts";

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

function countOf(effects: Effect[]): number {
  return effects.reduce((sum, { count }) => sum + count, 0);
}

/** Most installations are affected wherever they are, and need not be listed for each group and platform. */
function whereAffected(effects: Effect[]): InstallationsInCohort[] {
  const everywhere: number[] = [];
  const byTransition = new Map<Transition, number[]>();
  for (const [{ id, people }, list] of groupBy(effects, ({ installation }) => installation)) {
    if (countOf(list.filter(({ client }) => client === list[0].client)) === people) {
      everywhere.push(id);
      continue;
    }
    for (const transition of list.flatMap(({ transitions }) => transitions)) {
      if (!byTransition.get(transition)?.push(id)) byTransition.set(transition, [id]);
    }
  }
  const inCohorts = [...byTransition].flatMap(([{ groups, platform }, installationIds]) =>
    groups.map((group) => ({ group, platform, installationIds })),
  );
  return [{ installationIds: everywhere }, ...inCohorts];
}

async function countPeople(db: Database, effects: Effect[]): Promise<Totals> {
  const people = noTotals();
  const counting = [...groupBy(effects, columnOf)].map(async ([column, list]) => {
    if (column) people[column] = await countHolders(db, whereAffected(list));
  });
  await Promise.all(counting);
  return people;
}

function groupsOf(effects: Effect[]): string[] {
  const names = new Set<string>();
  for (const effect of effects) {
    forEachCohort(effect.installation, (group, platform) => {
      if (reaches(effect, group, platform)) names.add(group);
    });
  }
  return [...names].sort();
}

/** One row for each effect on a launch in a client, under its commonest name. */
function toRows(effects: Effect[]): { items: ImpactRow[]; moreItems: number } {
  // First by object, since equal commands mostly share one array and making each one's key is slow.
  const ofObjects = groupBy(effects, ({ installation: { fact } }) => fact.command ?? fact.url);
  const ofLaunches = groupBy(ofObjects.values(), ([{ installation }]) => launchKey(installation.fact));
  const rows = [...ofLaunches.values()]
    .flatMap((lists) => [...groupBy(lists.flat(), ({ effect, client }) => effect + client).values()])
    .map((list) => ({
      list,
      commonest: list.reduce((most, effect) => (effect.count > most.count ? effect : most)),
      installations: countOf(list),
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
  // The rows are made while the database counts.
  const [people, rows] = await Promise.all([
    countPeople(db, effects),
    setImmediate().then(() => toRows(effects)),
  ]);
  const clients = [...groupBy(effects, ({ client }) => client)]
    .map(([client, list]) => ({ client, ...sumEffects(list) }))
    .sort((first, second) => first.client.localeCompare(second.client));
  return { installations, totals: sumEffects(effects), people, clients, ...rows };
}
