// Bundles the service with the workspaces that it imports, and puts the migrations and the dashboard beside it.
import { execSync } from "node:child_process";
import { cpSync, mkdirSync, readFileSync, renameSync, rmSync } from "node:fs";
import { build } from "esbuild";

const { dependencies } = JSON.parse(readFileSync("package.json", "utf8"));

rmSync("dist", { recursive: true, force: true });
await build({
  entryPoints: ["src/main.ts"],
  outdir: "dist",
  bundle: true,
  splitting: true,
  // The process keeps its source, and one accent in a library's comment doubles the room that this takes.
  minifyWhitespace: true,
  lineLimit: 200,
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
cpSync("../web/dist", "dist/dashboard", { recursive: true });

// The service offers the reporter's npm package for download.
mkdirSync("dist/downloads", { recursive: true });
const [{ filename }] = JSON.parse(
  execSync("npm pack ../agent-reporter --json --loglevel=error --pack-destination dist/downloads", {
    encoding: "utf8",
  }),
);
renameSync(`dist/downloads/${filename}`, "dist/downloads/ambit-reporter.tgz");
