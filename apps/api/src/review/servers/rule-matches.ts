import { identifyServer } from "@ambit/launch/identity";
import { createRuleFinder } from "@ambit/policy/release";
import { lookUpKeysOfRule } from "@ambit/policy/server-rules";
import type { Rule, RuleCheck, RuleInput } from "@ambit/schema";
import type { Database } from "../../platform/database/database.ts";
import { mapPaced } from "../../platform/give-way.ts";
import { commonest, groupBy } from "../../platform/group-by.ts";
import { readModesAndDeliveries } from "../../policy/groups/queries.ts";
import { appliesOn } from "../../policy/groups/scope.ts";
import { mayMatch, readDraftFor } from "../assessment/draft.ts";
import { coverageOf } from "./coverage.ts";
import { countPeople, readKeysOf, readUses, shownLaunch, type Use } from "./uses.ts";

const LISTED_LAUNCHES = 50;

function installationsIn(uses: Use[]): number {
  return uses.reduce((total, { size }) => total + size, 0);
}

function describeMatches(uses: Use[]): RuleCheck["matches"] {
  const byLaunch = [...groupBy(uses, ({ id }) => id).values()]
    .map((alike) => ({ alike, installations: installationsIn(alike) }))
    .sort((first, second) => second.installations - first.installations);
  return {
    servers: new Set(uses.map(({ serverId }) => serverId)).size,
    launches: new Set(uses.flatMap(({ launchIds }) => launchIds)).size,
    installations: installationsIn(uses),
    people: countPeople(uses),
    items: byLaunch.slice(0, LISTED_LAUNCHES).map(({ alike, installations }) => ({
      ...shownLaunch(alike[0]),
      serverKey: identifyServer(alike[0].launch).key,
      installations,
      names: commonest(alike, ({ entry }) => entry.name),
      clients: commonest(alike, ({ entry }) => entry.client),
    })),
  };
}

/** The launches, in the rule's groups and platforms, that it matches or leaves out. It sees through the guard. */
export async function findMatches(
  db: Database,
  rule: RuleInput,
  drafted: Rule[],
  replacedId?: string,
): Promise<Pick<RuleCheck, "matches" | "coverage">> {
  const near = await readUses(db, mayMatch(lookUpKeysOfRule(rule)), rule.groups ?? [], [rule, ...drafted]);
  const draft = await readDraftFor(db, await readKeysOf(db, near));
  const find = createRuleFinder([{ id: "", ...rule }], undefined, draft.acceptances);
  const uses = near.filter(({ entry }) => appliesOn(rule, entry.platform));
  const rulings = await mapPaced(uses, ({ launch }) => find(launch));
  const ruled = uses.filter((_use, index) => rulings[index]);
  const isServerAllow = rule.action === "allow" && rule.server !== undefined;
  return {
    matches: describeMatches(uses.filter((_use, index) => rulings[index] && !rulings[index].gap)),
    coverage: isServerAllow
      ? await coverageOf(rule, ruled, draft, await readModesAndDeliveries(db), replacedId)
      : undefined,
  };
}
