export { fetchedBy } from "./fetched.ts";
export {
  exactVersionOf,
  guardedCommand,
  guardedName,
  identifyServer,
  type ParsedCommand,
  type PlacedLaunch,
  parseCommand,
  pinLaunch,
  programPositions,
  type ServerIdentity,
  splitKey,
  storedKeys,
} from "./identify.ts";
export { normalKey } from "./keys.ts";
export { formatLaunch, launchKey, launchOfWords, launchPlatforms, shellWord, usageName } from "./launch.ts";
export { overridesLaunch, splitAssignment } from "./overrides.ts";
export { rememberLast } from "./remember-last.ts";
export { splitScript } from "./shell-script.ts";
export { pypiName, splitUrl } from "./sources.ts";
export { oneOf, optionValues } from "./words.ts";
