import { describeScenario } from "./testing/scenario.ts";

await describeScenario("a device with plugins, and a file that two clients load", [
  "plugins-and-shared-files.ts",
]);
