import { describeScenario } from "../device/testing/scenario.ts";

await describeScenario("the guard's decisions and tools, under review", [
  "../../guard/scenarios/claude-code.ts",
  "../../guard/scenarios/review.ts",
]);
