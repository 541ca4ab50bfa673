// What npm start, npm test and npm run demo do first on a fresh clone. It may import only Node's own modules.
import { spawnSync } from "node:child_process";
import { statSync } from "node:fs";
import { delimiter, join, resolve } from "node:path";

export const root = resolve(import.meta.dirname, "..");

/** Leaves standard output to the program that is being prepared. */
const OUT_OF_THE_WAY = ["inherit", 2, 2];

/** Runs a command with the project's tools on PATH, and exits with its status if it fails. */
export function run(command, args, { cwd = root, stdio = "inherit" } = {}) {
  const env = {
    ...process.env,
    PATH: join(root, "node_modules/.bin") + delimiter + process.env.PATH,
    TURBO_TELEMETRY_DISABLED: "1",
    TURBO_NO_UPDATE_NOTIFIER: "1",
  };
  const { status, error } = spawnSync(command, args, {
    cwd,
    env,
    stdio,
    shell: process.platform === "win32",
  });
  if (error) console.error(`Cannot run ${command}: ${error.message}`);
  if (status !== 0) process.exit(status ?? 1);
}

function changedAt(path) {
  return statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0;
}

/** Installs a folder's locked packages, unless npm has done so since the lock file changed. */
export function install(folder = root, flags = ["--ignore-scripts"]) {
  if (
    changedAt(join(folder, "node_modules/.package-lock.json")) >= changedAt(join(folder, "package-lock.json"))
  )
    return;
  run("npm", ["ci", "--include=dev", "--no-audit", "--no-fund", "--loglevel=error", ...flags], {
    cwd: folder,
    stdio: OUT_OF_THE_WAY,
  });
}

export function build() {
  run("turbo", ["run", "build", "--output-logs=errors-only"], { stdio: OUT_OF_THE_WAY });
}
