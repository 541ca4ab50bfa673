export { asServerRules } from "./as-server-rule.ts";
export { type ImportedPolicy, importPolicyFile } from "./import-policy-file.ts";
