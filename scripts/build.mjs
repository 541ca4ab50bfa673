import { existsSync } from "node:fs";
import { join } from "node:path";
import { build, install, root } from "./steps.mjs";

// Not by the lock file's date: npm also calls this in the middle of its own install.
if (!existsSync(join(root, "node_modules/.bin/turbo"))) install();
build();
