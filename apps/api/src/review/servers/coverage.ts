import { rememberLast } from "@ambit/launch/identity";
import { createObstacleFinder, createRuleFinder, EMPTY_POLICY } from "@ambit/policy/release";
import { isServerRule } from "@ambit/policy/server-rules";
import type { RuleCoverage, RuleInput } from "@ambit/schema";
import { serversInClients } from "../../fleet/inventory/identified.ts";
import { mapPaced } from "../../platform/give-way.ts";
import type { ModeAndDelivery } from "../../policy/groups/queries.ts";
import type { Draft } from "../assessment/draft.ts";
import { byPeople, countPeople, shownLaunch, type Use } from "./uses.ts";

const MOST_REASONS = 20;
const MOST_LAUNCHES = 5;

type Reason = Pick<RuleCoverage["reasons"][number], "cause" | "reason" | "fix">;

const ANOTHER_LAUNCH: Reason = {
  cause: "unclear",
  reason: "The rule is for another exact launch.",
  fix: "Ask for this exact launch.",
};

/** Whom an allow would cover, beside the draft's other rules. `uses` are those of its server, and `id` that of the rule that it replaces. */
export async function coverageOf(
  rule: RuleInput,
  uses: Use[],
  draft: Draft,
  settings: Map<string, ModeAndDelivery>,
  id?: string,
): Promise<RuleCoverage> {
  const rules = [{ id: "", ...rule }];
  const find = rememberLast(createRuleFinder(rules, undefined, draft.acceptances));
  const obstacleFinders = new Map<string, ReturnType<typeof createObstacleFinder>>();

  function limitOfClient({ launch, group, entry }: Use): Reason | undefined {
    // What a policy defines is nobody's own, and comes from the rule.
    if (entry.scope === "managed" || entry.guard) return undefined;
    const own = settings.get(group);
    const place = JSON.stringify([own, entry.platform]);
    const findObstacle =
      obstacleFinders.get(place) ??
      createObstacleFinder({ ...EMPTY_POLICY, ...own, rules }, entry.platform, find);
    obstacleFinders.set(place, findObstacle);
    const obstacle = serversInClients(launch, entry).map(findObstacle).find(Boolean);
    return obstacle && { cause: "client", ...obstacle };
  }

  function whyLeftOut(use: Use): Reason | undefined {
    const { launch, group, entry } = use;
    const decided = draft.of(group, entry.platform).ruleFor(launch);
    if (decided?.action === "deny")
      return { cause: "denied", reason: `A deny outranks it: ${decided.reason}`, fix: "Stop using it." };
    if (decided && decided.id !== id) return undefined;
    const ruling = find(launch);
    if (!ruling) return ANOTHER_LAUNCH;
    if (ruling.kind === "allowed" && isServerRule(rule)) return limitOfClient(use);
    // The finder tries a rule only on launches of its own server.
    return ruling.gap as Reason | undefined;
  }

  const whys = await mapPaced(uses, whyLeftOut);
  const leftOut = whys.flatMap((why, index) => (why ? { ...(uses[index] as Use), why } : []));
  return {
    covered: countPeople(uses.filter((_use, index) => !whys[index])),
    leftOut: countPeople(leftOut),
    reasons: byPeople(leftOut, ({ why }) => why.reason)
      .slice(0, MOST_REASONS)
      .map(({ people, items }) => {
        const launches = byPeople(items, ({ id }) => id).map(({ key, people, items: [use] }) => ({
          id: key,
          serverId: use.serverId,
          ...shownLaunch(use),
          people,
        }));
        return {
          ...items[0].why,
          people,
          launchCount: launches.length,
          launches: launches.slice(0, MOST_LAUNCHES),
        };
      }),
  };
}
