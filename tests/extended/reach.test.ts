import { describeScenario } from "../device/testing/scenario.ts";

await describeScenario("Reach", ["../../reach/scenarios/claude-code.ts"]);
