// Runs under `isolated`, whose network is its own: serves the data folder in the environment for one sync of HOME.
import { homedir } from "node:os";
import { run } from "../../device/testing/world.ts";
import { startService } from "../../support/service.ts";

const { AMBIT_DATA_DIR = "", AMBIT_PORT = "" } = process.env;
const service = await startService({ AMBIT_DATA_DIR, AMBIT_PORT });
const { stdout, stderr } = await run(["ambit", "sync", "--home", homedir()]);
await service.stop();
await service.remove();
console.log(stdout + stderr);
