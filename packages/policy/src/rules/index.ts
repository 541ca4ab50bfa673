export { type ApprovedLaunch, approvedLaunch } from "./approved-launch.ts";
export { checkRule } from "./check-rule.ts";
export { definitionOf, textsOf } from "./definition.ts";
export { probeFor } from "./launch-index.ts";
export { indexRules, isGuarded, NO_VARIABLES, ruleMatches } from "./matching.ts";
export { planRules } from "./plan.ts";
export type { RuleCheck, RuleProblem } from "./problems.ts";
export { expandVariables, isHomeVariable, variablesIn } from "./variables.ts";
