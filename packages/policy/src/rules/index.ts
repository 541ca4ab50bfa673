export { type ApprovedLaunch, approvedLaunch } from "./approved-launch.ts";
export { checkRule } from "./check-rule.ts";
export { definitionOf } from "./definition.ts";
export { isGuarded, ruleMatches } from "./matching.ts";
export type { RuleCheck, RuleProblem } from "./problems.ts";
