import { describeScenario } from "../device/testing/scenario.ts";

await describeScenario("a device under rarer faults", ["endurance.ts"]);
