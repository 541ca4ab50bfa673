export { holdsLogin } from "../rules/logins.ts";
export { usualReporterPath } from "../rules/plan.ts";
export { type ApprovedLaunch, createApprovedLaunches, createReplacements } from "./approved-launches.ts";
export {
  canEnforceByHook,
  hasAutomaticGuard,
  type Refusal,
  refusalOf,
  type Start,
  startOf,
} from "./automatic-guard.ts";
export { type CompiledPolicy, compilePolicy, createCompiler } from "./compile.ts";
export { policyOfRelease } from "./device-policy.ts";
export { DEFAULT_SETTINGS, EMPTY_POLICY } from "./empty-policy.ts";
export { familyOf, keysSingledOutBy, singledOutBy, withoutOwnPaths } from "./families.ts";
export { type Abilities, createGroupJudge, type GroupJudge } from "./group-judge.ts";
export { ruleForDevices } from "./guard-policy.ts";
export {
  createEvaluator,
  createJudge,
  installedBy,
  isInForce,
  isStopped,
  type Judge,
  type Judgement,
} from "./judge.ts";
export { createObstacleFinder } from "./obstacles.ts";
export { clientsGoingByName, inDeviceOrder, rivalsOf } from "./rivals.ts";
export { createRuleFinder, type RuleFinder, type Ruling, releasedName } from "./rule-finder.ts";
export { type ServerInUse, spellOut, withHome } from "./spell-out.ts";
