// Bundles the program into dist/. Each `import()` becomes a chunk, so a command parses only its own code.
// esbuild splits only ES modules, and Node starts CommonJS sooner, so the chunks are converted afterwards.
import { mkdirSync, readdirSync, readFileSync, renameSync, rmSync, statSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { build, transform } from "esbuild";
import { saveBytecode } from "./load-chunks.cjs";

const root = import.meta.dirname;
const dist = join(root, "dist");
const STALE_AFTER_MS = 2 * 60_000;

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

function replaceFile(path, content) {
  writeFileSync(`${path}.${process.pid}`, content);
  renameSync(`${path}.${process.pid}`, path);
}

const [program, yaml] = await Promise.all([
  build({
    ...shared,
    entryPoints: { program: "src/main.ts" },
    entryNames: "[name]-[hash]",
    format: "esm",
    splitting: true,
    plugins: [lazyYaml],
  }),
  build({ ...shared, entryPoints: { yaml: "yaml" }, format: "cjs", minify: true }),
]);
const chunks = [...yaml.outputFiles, ...(await Promise.all(program.outputFiles.map(toCommonJs)))];
const entry = chunks.map(({ path }) => basename(path)).find((name) => name.startsWith("program-"));

// A running `ambit` must always find whole files: the entry goes last, and replaced chunks stay a while.
mkdirSync(dist, { recursive: true });
for (const { path, text } of chunks) {
  replaceFile(path, text);
  saveBytecode(path);
}
replaceFile(join(dist, "load-chunks.cjs"), readFileSync(join(root, "load-chunks.cjs")));
replaceFile(join(dist, "main.cjs"), `require("./load-chunks.cjs").load("./${entry}");\n`);
for (const path of readdirSync(dist).map((name) => join(dist, name))) {
  const modified = statSync(path, { throwIfNoEntry: false })?.mtimeMs;
  if (Date.now() - modified > STALE_AFTER_MS) rmSync(path, { force: true });
}
