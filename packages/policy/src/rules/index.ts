export { checkRule } from "./checks/check-rule.ts";
export { mendingOf, type RuleCheck, type RuleProblem } from "./checks/problems.ts";
export { definitionOf, storedKeysOf, textsOf } from "./definition.ts";
export {
  applyTogether,
  coverageOf,
  createOverrulingFinder,
  endOf,
  matchTheSame,
  withDenies,
} from "./denies.ts";
export { probeFor } from "./launch-index.ts";
export { indexRules, isGuarded, launchOf, matcherOf, NO_VARIABLES, ruleMatches } from "./matching.ts";
export { isLiteralName, usableName } from "./names.ts";
export { renameVariables, suggestProvision, variablesOf, withoutVariableNames } from "./own-variables.ts";
export { isImpersonal, mayNameHostOrFile, namesSomeone } from "./personal.ts";
export { type Approval, appliesTo, indexDenies, planRules, type RulePlan } from "./plan.ts";
export { rememberByObject, rememberByText } from "./remember.ts";
export { expandVariables, hasVariable, isHomeVariable, variablesIn } from "./variables.ts";
