import { createRuleFinder } from "@ambit/policy/release";
import type { RuleCoverage, RuleInput } from "@ambit/schema";
import { mapPaced } from "../../platform/give-way.ts";
import type { Draft } from "../assessment/draft.ts";
import { byPeople, countPeople, type Use } from "./uses.ts";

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
  id?: string,
): Promise<RuleCoverage> {
  const find = createRuleFinder([{ id: "", ...rule }], undefined, draft.acceptances);

  function whyLeftOut({ launch, group, entry }: Use): Reason | undefined {
    const decided = draft.of(group, entry.platform).ruleFor(launch);
    if (decided?.action === "deny")
      return { cause: "denied", reason: `A deny outranks it: ${decided.reason}`, fix: "Stop using it." };
    if (decided && decided.id !== id) return undefined;
    const ruling = find(launch);
    if (!ruling) return ANOTHER_LAUNCH;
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
        const launches = byPeople(items, ({ launchId }) => launchId).map(({ key, people, items: [use] }) => ({
          id: key,
          serverId: use.serverId,
          command: use.launch.command,
          url: use.launch.url,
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
