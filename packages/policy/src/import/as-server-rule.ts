import { identifyServer } from "@ambit/launch/identity";
import type { RuleInput } from "@ambit/schema";
import { checkRule } from "../rules/checks/check-rule.ts";
import { createOverrulingFinder } from "../rules/denies.ts";
import { launchOf } from "../rules/matching.ts";
import { asEntry } from "../rules/plan.ts";
import { whyNotCovered } from "../server-rules/allow.ts";
import { proposeRule } from "../server-rules/propose.ts";

/** The rule for an exact rule's server, at its version. The exact rule itself where a server rule would cover less. */
function asServerRule(exact: RuleInput): RuleInput {
  const { serverCommand, serverUrl, provide, ...rest } = exact;
  const launch = launchOf(exact);
  const { key, kind } = identifyServer(launch);
  const isPattern =
    serverUrl !== undefined && (serverUrl.includes("*") || (!provide && asEntry(launch).url !== serverUrl));
  if (isPattern || kind === "script" || whyNotCovered({ server: key, unpinned: true }, launch)) return exact;
  const rule = proposeRule(key, [launch], { unpinned: true });
  const converted: RuleInput =
    exact.action === "deny"
      ? { ...rest, server: key, versions: rule.versions }
      : {
          ...rest,
          ...rule,
          provide: provide ? { ...provide, command: serverCommand, url: serverUrl } : undefined,
        };
  return checkRule(converted).problems.length === 0 ? converted : exact;
}

/** Where a file allows one launch of a version and denies another, both stay exact: a server's deny would outrank the allow. */
export function asServerRules(exact: RuleInput[]): RuleInput[] {
  const pairs = exact.map((rule) => ({ rule, converted: asServerRule(rule) }));
  const findDenies = createOverrulingFinder(pairs.map(({ converted }) => converted));
  const contested = new Set(
    pairs.flatMap(({ rule, converted }) => {
      const denies = rule.action === "allow" ? findDenies(rule) : [];
      return denies.length > 0 ? [converted, ...denies] : [];
    }),
  );
  return pairs.map(({ rule, converted }) => (contested.has(converted) ? rule : converted));
}
