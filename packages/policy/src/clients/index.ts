export { claudeCodeEvaluator } from "./claude-code/evaluate.ts";
export { type CoverageRow, clientCoverage, managedPaths, policyClients, validatePolicyFile } from "./list.ts";
export { minimumVersions } from "./minimum-versions.ts";
export type { PolicyClient, PreferenceForm, Preferences } from "./types.ts";
