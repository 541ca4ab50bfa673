// A rule that Ambit proposes must not loosen one that an approver has tightened.
import { rangeOf } from "@ambit/launch/versions";
import { isGuarded } from "@ambit/policy/rules";
import { isServerRule, mendLaunch } from "@ambit/policy/server-rules";
import type { Platform, Rule, RuleInput } from "@ambit/schema";
import { findBypassed } from "../../policy/rules/bypassed.ts";
import { tidyList } from "../../policy/rules/validation.ts";

/** Where somebody needs a rule. */
export interface Place {
  group: string;
  platform?: Platform;
}

/** A rule must cover the command that it provides. */
function withCoveredCommand(rule: RuleInput): RuleInput {
  const { provide } = rule;
  if (!provide || !provide.command || !isServerRule(rule)) return rule;
  return {
    ...rule,
    provide: { ...provide, command: mendLaunch(rule, { command: provide.command })?.command },
  };
}

/** A rule's guard and limits, for other versions and for one group. */
export function copyOfRule({ id: _id, ...rule }: Rule, versions: string[], group: string): RuleInput {
  const scope = { versions: rangeOf(versions), groups: [group] };
  return withCoveredCommand({ ...rule, ...scope, unpinned: undefined, digests: undefined });
}

function withLimitsOf(rule: RuleInput, strict: Rule): RuleInput {
  return withCoveredCommand({
    ...rule,
    guard: isGuarded(strict) ? strict.guard || { sandbox: "required", results: "redact" } : rule.guard,
    toolsDigest: strict.toolsDigest ?? rule.toolsDigest,
    tools: strict.tools ?? rule.tools,
    arguments: isServerRule(rule) ? (strict.arguments ?? rule.arguments) : undefined,
  });
}

/** The allow for these places alone. Where a stricter rule applies there too, it takes that one's guard and limits. */
export function withoutLoosening(rule: RuleInput, places: Place[], rules: readonly Rule[]): RuleInput {
  const inGroups = { ...rule, groups: tidyList(places.map(({ group }) => group)) };
  const onPlatforms = { ...inGroups, platforms: tidyList(places.flatMap(({ platform }) => platform ?? [])) };
  return (
    [inGroups, onPlatforms].find((scoped) => findBypassed(scoped, rules).length === 0) ??
    findBypassed(inGroups, rules).reduce<RuleInput>((sofar, each) => withLimitsOf(sofar, each.rule), inGroups)
  );
}
