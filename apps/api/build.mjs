// Bundles the service with the workspaces that it imports, and puts the migrations and the dashboard beside it.
import { cpSync, existsSync, readFileSync } from "node:fs";
import { build } from "esbuild";

const { dependencies } = JSON.parse(readFileSync("package.json", "utf8"));

await build({
  entryPoints: ["src/main.ts"],
  outdir: "dist",
  bundle: true,
  splitting: true,
  format: "esm",
  platform: "node",
  target: "node20",
  mainFields: ["module", "main"],
  external: Object.keys(dependencies),
  // Bundled CommonJS libraries call require().
  banner: {
    js: 'import { createRequire as makeRequire } from "node:module"; const require = makeRequire(import.meta.url);',
  },
  logLevel: "warning",
});

cpSync("../../migrations", "dist/migrations", { recursive: true });
if (existsSync("../web/dist")) cpSync("../web/dist", "dist/dashboard", { recursive: true });
