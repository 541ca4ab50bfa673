import { describeScenario } from "../device/testing/scenario.ts";

await describeScenario("Claude Code through the guard", ["../../guard/scenarios/claude-code.ts"]);
