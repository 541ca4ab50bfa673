import type { Dirent } from "node:fs";
import { compareVersions } from "@ambit/launch/versions";

const LOCAL = "local";
const USABLE_NAME = /^[\w.+-]+$/;
const STRICT_SEMVER = /^(?:(?:0|[1-9]\d*)\.){2}(?:0|[1-9]\d*)(?:-[\dA-Za-z.-]+)?(?:\+[\dA-Za-z.-]+)?$/;

/** Which of a plugin's cached folders Codex loads. It passes over links. */
export function loadedVersion(entries: Dirent[]): string | undefined {
  const names = entries
    .filter((entry) => entry.isDirectory() && USABLE_NAME.test(entry.name))
    .map(({ name }) => name);
  return names.includes(LOCAL) ? LOCAL : names.sort(inCodexOrder).at(-1);
}

function inCodexOrder(a: string, b: string): number {
  if (!STRICT_SEMVER.test(a) || !STRICT_SEMVER.test(b)) return a < b ? -1 : 1;
  return compareVersions(a, b, "semver") || compareVersions(buildOf(a), buildOf(b), "semver");
}

/** Codex breaks a tie by what follows the `+`, which it orders as semver does a prerelease. */
function buildOf(version: string): string {
  return ["0.0.0-0", ...version.split("+").slice(1)].join(".");
}
