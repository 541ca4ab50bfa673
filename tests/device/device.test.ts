import { describeScenario } from "./testing/scenario.ts";

// Other accounts exist only for the real root: a user namespace has just the one.
const isRoot = process.geteuid?.() === 0;
if (!isRoot) console.warn("Skipping the tests of status and request as other accounts: they need root");

await describeScenario("a device through a rollout and its faults", [
  "rollout.ts",
  "identity.ts",
  ...(isRoot ? ["developers.ts"] : []),
]);
