// Writes the bundled program to dist/, each chunk with its bytecode.
import { copyFileSync, mkdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { bundleProgram } from "./bundle.mjs";
import { saveBytecode } from "./load-chunks.cjs";

const root = import.meta.dirname;
const dist = join(root, "dist");
const { chunks, entry } = await bundleProgram("__filename");

rmSync(dist, { recursive: true, force: true });
mkdirSync(dist);
for (const { name, text } of chunks) {
  writeFileSync(join(dist, name), text);
  saveBytecode(join(dist, name));
}
copyFileSync(join(root, "load-chunks.cjs"), join(dist, "load-chunks.cjs"));
writeFileSync(join(dist, "main.cjs"), `require("./load-chunks.cjs").load("./${entry}");\n`);
