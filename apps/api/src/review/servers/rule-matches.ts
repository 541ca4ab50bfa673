import { identifyServer } from "@ambit/launch/identity";
import { createRuleFinder } from "@ambit/policy/release";
import { lookUpKeysOfRule } from "@ambit/policy/server-rules";
import type { RuleCheck, RuleInput } from "@ambit/schema";
import { sql } from "drizzle-orm";
import { launches } from "../../fleet/inventory/tables.ts";
import type { Database } from "../../platform/database/database.ts";
import { mapPaced } from "../../platform/give-way.ts";
import { commonest, groupBy } from "../../platform/group-by.ts";
import { appliesOn } from "../../policy/groups/scope.ts";
import { mayMatch, readDraftFor, readLookUpKeys } from "../assessment/draft.ts";
import { coverageOf } from "./coverage.ts";
import { countPeople, readUses, type Use } from "./uses.ts";

const LISTED_LAUNCHES = 50;

function installationsIn(uses: Use[]): number {
  return uses.reduce((total, { size }) => total + size, 0);
}

function describeMatches(uses: Use[]): RuleCheck["matches"] {
  const byLaunch = [...groupBy(uses, ({ launchId }) => launchId).values()]
    .map((alike) => ({ alike, installations: installationsIn(alike) }))
    .sort((first, second) => second.installations - first.installations);
  return {
    servers: new Set(uses.map(({ serverId }) => serverId)).size,
    launches: byLaunch.length,
    installations: installationsIn(uses),
    people: countPeople(uses),
    items: byLaunch.slice(0, LISTED_LAUNCHES).map(({ alike, installations }) => ({
      ...alike[0].launch,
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
  replacedId?: string,
): Promise<Pick<RuleCheck, "matches" | "coverage">> {
  const isNear = mayMatch(lookUpKeysOfRule(rule));
  const near = await readUses(db, sql`select id from ${launches} where ${isNear}`, rule.groups);
  const draft = await readDraftFor(db, await readLookUpKeys(db, isNear));
  const find = createRuleFinder([{ id: "", ...rule }], undefined, draft.acceptances);
  const uses = near.filter(({ entry }) => appliesOn(rule, entry.platform));
  const rulings = await mapPaced(uses, ({ launch }) => find(launch));
  const ruled = uses.filter((_use, index) => rulings[index]);
  const isServerAllow = rule.action === "allow" && rule.server !== undefined;
  return {
    matches: describeMatches(uses.filter((_use, index) => rulings[index] && !rulings[index].gap)),
    coverage: isServerAllow ? await coverageOf(rule, ruled, draft, replacedId) : undefined,
  };
}
