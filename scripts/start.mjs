import { join } from "node:path";
import { build, install, root } from "./steps.mjs";

install();
build();
// Where npm run package puts the executables.
process.env.AMBIT_DOWNLOADS_DIR ||= join(root, "release");
await import("../apps/api/bin/ambit-server.js");
