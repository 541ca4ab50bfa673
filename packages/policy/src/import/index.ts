export { type ImportedPolicy, importPolicyFile } from "./import-policy-file.ts";
