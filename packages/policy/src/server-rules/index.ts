export { argumentsOf, BLOCKING_FINDINGS, type Gap, type LaunchInUse, whyNotCovered } from "./allow.ts";
export { breachOf } from "./arguments.ts";
export { indexServerDenies } from "./deny.ts";
export { lookUpKeysOfLaunch, lookUpKeysOfRule } from "./look-up-keys.ts";
export { mendLaunch } from "./mend.ts";
export { extendRule, proposeRule } from "./propose.ts";
export {
  describeRule,
  indexByServer,
  isServerRule,
  namedVersion,
  namedVersions,
  type ServerRule,
} from "./server-rule.ts";
export { usualLaunch } from "./usual-launches.ts";
