import { describeScenario } from "../device/testing/scenario.ts";

await describeScenario("from a device's configs, through the service, and back", [
  "../../journeys/scenarios/preview.ts",
  "../../journeys/scenarios/secrets.ts",
]);
