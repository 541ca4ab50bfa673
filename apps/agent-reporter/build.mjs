// Bundles the program into dist/. Each `import()` becomes a chunk, so a command parses only its own code.
// esbuild splits only ES modules, and Node starts CommonJS sooner, so the chunks are converted afterwards.
import { mkdirSync, readdirSync, renameSync, rmSync, statSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { build, transform } from "esbuild";

const root = import.meta.dirname;
const dist = join(root, "dist");
const STALE_AFTER_MS = 10 * 60_000;

const shared = {
  absWorkingDir: root,
  bundle: true,
  platform: "node",
  target: "node20.19",
  // jsonc-parser's `main` cannot be bundled.
  mainFields: ["module", "main"],
  outdir: dist,
  outExtension: { ".js": ".cjs" },
  write: false,
  logLevel: "warning",
};

/** YAML is parsed synchronously but seldom, so its exports become getters that load it on first use. */
const lazyYaml = {
  name: "lazy-yaml",
  setup(bundler) {
    bundler.onResolve({ filter: /^yaml$/ }, () => ({ path: "yaml", namespace: "lazy" }));
    bundler.onResolve({ filter: /^\.\/yaml\.cjs$/ }, () => ({ external: true }));
    bundler.onLoad({ filter: /^yaml$/, namespace: "lazy" }, async () => ({
      contents: `for (const name of ${JSON.stringify(Object.keys(await import("yaml")))})
        Object.defineProperty(exports, name, { enumerable: true, get: () => require("./yaml.cjs")[name] });`,
    }));
  },
};

async function toCommonJs({ path, text }) {
  const { code } = await transform(text, {
    format: "cjs",
    platform: "node",
    target: shared.target,
    minifyWhitespace: true,
    minifySyntax: true,
    supported: { "dynamic-import": false },
    define: { "import.meta.url": "__moduleUrl" },
    banner: text.includes("import.meta.url")
      ? '"use strict";const __moduleUrl=require("node:url").pathToFileURL(__filename).href;'
      : '"use strict";',
  });
  return { path, text: code };
}

const [program, yaml] = await Promise.all([
  build({ ...shared, entryPoints: ["src/main.ts"], format: "esm", splitting: true, plugins: [lazyYaml] }),
  build({ ...shared, entryPoints: { yaml: "yaml" }, format: "cjs", minify: true }),
]);
const files = [...yaml.outputFiles, ...(await Promise.all(program.outputFiles.map(toCommonJs)))];

// A running `ambit` must always find whole files: the entry goes last, and replaced chunks stay a while.
const isEntry = ({ path }) => basename(path) === "main.cjs";
mkdirSync(dist, { recursive: true });
for (const { path, text } of files.toSorted((a, b) => isEntry(a) - isEntry(b))) {
  writeFileSync(`${path}.${process.pid}`, text);
  renameSync(`${path}.${process.pid}`, path);
}
for (const path of readdirSync(dist).map((name) => join(dist, name))) {
  const modified = statSync(path, { throwIfNoEntry: false })?.mtimeMs;
  if (Date.now() - modified > STALE_AFTER_MS) rmSync(path, { force: true });
}
