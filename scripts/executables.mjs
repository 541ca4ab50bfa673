// Compiles the reporter into one file per platform with Bun, which is fetched from npm as a build tool only.
import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { bundleProgram } from "../apps/agent-reporter/bundle.mjs";
import { root } from "./steps.mjs";

const BUN_VERSION = "1.5.0";
const cache = join(root, "node_modules/.cache/ambit-bun", BUN_VERSION);

/** By the file's name. */
export const targets = {
  "ambit-linux-x64": { runtime: "linux-x64", target: "linux-x64" },
  "ambit-linux-arm64": { runtime: "linux-aarch64", target: "linux-arm64" },
  "ambit-macos-x64": { runtime: "darwin-x64", target: "darwin-x64" },
  "ambit-macos-arm64": { runtime: "darwin-aarch64", target: "darwin-arm64" },
  "ambit-windows-x64.exe": { runtime: "windows-x64", target: "windows-x64" },
};

export const hostExecutable = Object.keys(targets).find(
  (name) => targets[name].target === `${process.platform}-${process.arch}`,
);

function fetchBun(runtime) {
  const folder = join(cache, runtime);
  if (!existsSync(folder)) {
    const staging = `${folder}.new`;
    mkdirSync(staging, { recursive: true });
    const tarball = execFileSync("npm", ["pack", `@oven/bun-${runtime}@${BUN_VERSION}`, "--silent"], {
      cwd: staging,
      encoding: "utf8",
    }).trim();
    execFileSync("tar", ["-xzf", tarball], { cwd: staging });
    renameSync(join(staging, "package"), folder);
    rmSync(staging, { recursive: true });
  }
  return join(folder, "bin", runtime.startsWith("windows") ? "bun.exe" : "bun");
}

/** Bun runs a chunk only when it is required. From one unsplit bundle, a scan would set up every Zod schema. */
async function writeChunks(folder) {
  const { chunks, entry } = await bundleProgram("process.execPath");
  rmSync(folder, { recursive: true, force: true });
  mkdirSync(folder, { recursive: true });
  for (const { name, text } of chunks) writeFileSync(join(folder, name), text);
  return join(folder, entry);
}

export async function buildExecutables(names, folder) {
  if (!hostExecutable)
    throw new Error("Build the executables on Linux or macOS, which can make them for every platform.");
  const entry = await writeChunks(join(cache, "program"));
  const bun = fetchBun(targets[hostExecutable].runtime);
  for (const name of names) {
    const { runtime, target } = targets[name];
    execFileSync(
      bun,
      [
        "build",
        entry,
        "--compile",
        `--outfile=${join(folder, name)}`,
        // The current folder may be an untrusted repository.
        ...["dotenv", "bunfig", "tsconfig", "package-json"].map((file) => `--no-compile-autoload-${file}`),
        // Bytecode halves the start, but is known to work only for the platform that made it.
        ...(name === hostExecutable
          ? ["--bytecode"]
          : [`--target=bun-${target}`, `--compile-executable-path=${fetchBun(runtime)}`]),
      ],
      { cwd: cache },
    );
  }
}
