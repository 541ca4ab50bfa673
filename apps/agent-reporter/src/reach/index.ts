export { assessReach } from "./assess-reach.ts";
export { denyBlock, denyBlockCaveat, isCredentialFileName } from "./credential-files.ts";
export { readUsage } from "./usage.ts";
