import { setImmediate } from "node:timers/promises";
import { launchKey } from "@ambit/policy/identity";
import { rememberByObject } from "@ambit/policy/rules";
import { type Impact, type ImpactRow, impactEffects } from "@ambit/schema";
import { groupBy } from "../inventory/group-by.ts";
import { countHolders, type InstallationsInCohort } from "../inventory/holders.ts";
import type { Database } from "../platform/database.ts";
import { type Effect, forEachReached } from "./effects.ts";
import { createPacer } from "./pacer.ts";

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

/** Most installations are affected wherever they are, and need not be listed for each group and platform. */
function whereAffected(effects: Effect[]): InstallationsInCohort[] {
  const everywhere: number[] = [];
  const inPart: Effect[] = [];
  for (const effect of effects) {
    if (effect.count === effect.installation.people) everywhere.push(effect.installation.id);
    else inPart.push(effect);
  }
  const inCohorts = new Map<string, InstallationsInCohort>();
  for (const [{ id, people }, list] of groupBy(inPart, ({ installation }) => installation)) {
    const inOneClient = list.filter(({ client }) => client === list[0].client);
    if (inOneClient.reduce((sum, { count }) => sum + count, 0) === people) {
      everywhere.push(id);
      continue;
    }
    forEachReached(list, (group, platform) => {
      const cohort = `${group} ${platform}`;
      if (!inCohorts.get(cohort)?.installationIds.push(id))
        inCohorts.set(cohort, { group, platform, installationIds: [id] });
    });
  }
  return [{ installationIds: everywhere }, ...inCohorts.values()];
}

async function countPeople(db: Database, effects: Effect[]): Promise<Totals> {
  const people = noTotals();
  const counting = [...groupBy(effects, columnOf)].map(async ([column, list]) => {
    await setImmediate();
    if (column) people[column] = await countHolders(db, whereAffected(list));
  });
  await Promise.all(counting);
  return people;
}

function groupsOf(effects: Effect[]): string[] {
  const names = new Set<string>();
  forEachReached(effects, (group) => names.add(group));
  return [...names].sort();
}

/** One effect on a launch in a client. */
interface Row {
  commonest: Effect;
  others?: Effect[];
  installations: number;
}

/** Equal commands mostly share one array, and making each one's key is slow. */
const keyOfCommand = rememberByObject((command: string[]) => launchKey({ command }));

async function collectRows(effects: Effect[]): Promise<Row[]> {
  const rows: Row[] = [];
  const byLaunch = new Map<string | undefined, Row[]>();
  const shouldPause = createPacer();
  for (const each of effects) {
    if (shouldPause()) await setImmediate();
    const { command, url } = each.installation.fact;
    const key = command ? keyOfCommand(command) : url;
    const ofLaunch = byLaunch.get(key);
    const row = ofLaunch?.find(
      ({ commonest }) => commonest.client === each.client && commonest.effect === each.effect,
    );
    if (row) {
      const isCommoner = each.count > row.commonest.count;
      (row.others ??= []).push(isCommoner ? row.commonest : each);
      if (isCommoner) row.commonest = each;
      row.installations += each.count;
      continue;
    }
    const added = { commonest: each, installations: each.count };
    rows.push(added);
    if (!ofLaunch?.push(added)) byLaunch.set(key, [added]);
  }
  return rows;
}

/** Lowest for enforced losses, and within a kind for the most installations. */
function rankOf({ commonest: { effect, enforced }, installations }: Row): number {
  return (impactEffects.indexOf(effect) + (enforced ? 0 : impactEffects.length)) * 2 ** 32 - installations;
}

/** The first rows, each under its commonest name. */
async function toRows(effects: Effect[]): Promise<{ items: ImpactRow[]; moreItems: number }> {
  const rows = await collectRows(effects);
  // Sorting numbers to find the last place is far quicker than sorting every row.
  const lastRank = Float64Array.from(rows.map(rankOf)).sort()[LISTED_ROWS - 1] ?? Infinity;
  const first = rows.filter((row) => rankOf(row) <= lastRank).sort((a, b) => rankOf(a) - rankOf(b));
  const items = first.slice(0, LISTED_ROWS).map(({ commonest, others = [], installations }) => {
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
      groups: groupsOf([commonest, ...others]),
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
  const [people, rows] = await Promise.all([countPeople(db, effects), toRows(effects)]);
  const clients = [...groupBy(effects, ({ client }) => client)]
    .map(([client, list]) => ({ client, ...sumEffects(list) }))
    .sort((first, second) => first.client.localeCompare(second.client));
  return { installations, totals: sumEffects(effects), people, clients, ...rows };
}
