export { type ConditionProblem, checkCondition } from "./conditions.ts";
export { type Call, type CallDecision, compileCallPolicies, type RuleHit, tryCall } from "./policies.ts";
export { conditionReference } from "./reference.ts";
export { callRuleTemplates } from "./templates.ts";
