import { exactVersionOf, identifyServer } from "@ambit/launch/identity";
import { rangeOf, rangeSyntaxOf } from "@ambit/launch/versions";
import type { Acceptance } from "@ambit/schema";
import { argumentsOf, type LaunchInUse, whyNotCovered } from "./allow.ts";
import { compareVersionsOf, type ServerRule } from "./server-rule.ts";

/** An argument that takes something away from a server. Where everyone has it, the narrowest rule keeps it. */
const RESTRAINT = /^(?:--(?:read-?only|isolated|safe-mode)|read_?only=true)$/i;

/**
 * The narrowest allow of `server` that covers all of these launches that an allow can. `server` may be a pattern of
 * own scripts. With no version in use the rule has no `versions`, and so admits whichever one people then pin.
 * `unpinned` covers the launches that name no exact version too.
 */
export function proposeRule(
  server: string,
  launches: readonly LaunchInUse[],
  { unpinned = false } = {},
): ServerRule {
  const candidates = launches.flatMap((launch) =>
    whyNotCovered({ server, unpinned }, launch) ? [] : { launch, identity: identifyServer(launch) },
  );
  const syntax = rangeSyntaxOf(server);
  const found = [...new Set(candidates.flatMap(({ identity }) => exactVersionOf(identity) ?? []))]
    .filter((version) => syntax?.isValid(version))
    .sort((one, other) => compareVersionsOf(server, one, other));
  const [first = [], ...others] = candidates.map(({ launch, identity }) => argumentsOf(launch, identity));
  const required = first.filter(
    (word) => RESTRAINT.test(word) && others.every((words) => words.includes(word)),
  );
  return {
    server,
    versions: found.length > 0 ? rangeOf(found) : undefined,
    unpinned: candidates.some(({ identity }) => !identity.pinned) || undefined,
    arguments: required.length > 0 ? { required: [...new Set(required)] } : undefined,
  };
}

/** The same allow with this launch's version as well. Undefined where the version is not what keeps it out. */
export function extendRule<Rule extends ServerRule>(
  rule: Rule,
  launch: LaunchInUse,
  acceptances?: readonly Acceptance[],
): Rule | undefined {
  const identity = identifyServer(launch);
  const version = exactVersionOf(identity);
  if (rule.versions === undefined || version === undefined) return undefined;
  if (whyNotCovered(rule, launch, acceptances)?.cause !== "version") return undefined;
  const extended = { ...rule, versions: rangeOf([rule.versions, version]) };
  return rangeSyntaxOf(rule.server)?.isValid(version) ? extended : undefined;
}
