export { defaultStateDirectory, stateDirectory } from "./directory.ts";
export { holdRelease, readHeldRelease } from "./held-release.ts";
