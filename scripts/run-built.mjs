// Installs and builds if need be, then runs the TypeScript script that is named first.
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { build, install, root } from "./steps.mjs";

install();
build();
const [script] = process.argv.splice(2, 1);
const { register } = await import("tsx/esm/api");
register();
await import(pathToFileURL(join(root, script)).href);
