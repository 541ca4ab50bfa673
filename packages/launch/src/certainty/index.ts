// Identity says which server a launch most likely is. An allow needs more than that, and a deny less.
export { adviceOn } from "./advice.ts";
export { doubtAbout, hasVariableHost } from "./doubts.ts";
export type { PossibleServer } from "./guesses.ts";
export { possibleServers } from "./possible-servers.ts";
export {
  type FolderOverride,
  overrideFix,
  overridesIn,
  overridesOfLaunch,
  settingsFilesOf,
} from "./project-settings.ts";
