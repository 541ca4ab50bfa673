export { assessReach } from "./assess-reach.ts";
export { denyBlock, denyBlockCaveat, isCredentialFileName } from "./credential-files.ts";
export type { MdmPolicy } from "./input.ts";
export { readMdmPolicies } from "./mdm.ts";
export { readUsage } from "./usage.ts";
