export { flagToolDefinition } from "./definitions.ts";
export { type ResultAlarm, scanResult } from "./results.ts";
