// Bundles the program. Each `import()` becomes a chunk, so a command parses only its own code.
// esbuild splits only ES modules, and Node starts CommonJS sooner, so the chunks are converted afterwards.
import { basename } from "node:path";
import { build, transform } from "esbuild";

const shared = {
  absWorkingDir: import.meta.dirname,
  bundle: true,
  platform: "node",
  target: "node20.19",
  // jsonc-parser's `main` cannot be bundled.
  mainFields: ["module", "main"],
  outdir: "dist",
  outExtension: { ".js": ".cjs" },
  write: false,
  logLevel: "warning",
};

/** YAML is parsed synchronously but seldom, so its exports become getters that load it on first use. */
const lazyYaml = {
  name: "lazy-yaml",
  setup(bundler) {
    bundler.onResolve({ filter: /^yaml$/ }, () => ({ path: "yaml", namespace: "lazy" }));
    bundler.onLoad({ filter: /^yaml$/, namespace: "lazy" }, async () => ({
      contents: `for (const name of ${JSON.stringify(Object.keys(await import("yaml")))})
        Object.defineProperty(exports, name, { enumerable: true, get: () => __requireChunk("./yaml.cjs")[name] });`,
    }));
  },
};

async function toCommonJs({ path, text }, programPath) {
  const { code } = await transform(text, {
    format: "cjs",
    platform: "node",
    target: shared.target,
    minifyWhitespace: true,
    minifySyntax: true,
    supported: { "dynamic-import": false },
    // In an ES module esbuild would wrap a `require`, and Bun would then leave that chunk out of the executable.
    define: { "import.meta.url": "__moduleUrl", __requireChunk: "require" },
    banner: text.includes("import.meta.url")
      ? `"use strict";const __moduleUrl=require("node:url").pathToFileURL(${programPath}).href;`
      : '"use strict";',
  });
  return { path, text: code };
}

/** `programPath` is the expression whose value `import.meta.url` names. Chunks require each other by `./name`. */
export async function bundleProgram(programPath) {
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
  const converted = await Promise.all(program.outputFiles.map((file) => toCommonJs(file, programPath)));
  const chunks = [...yaml.outputFiles, ...converted].map(({ path, text }) => ({
    name: basename(path),
    text,
  }));
  return { chunks, entry: chunks.find(({ name }) => name.startsWith("program-")).name };
}
