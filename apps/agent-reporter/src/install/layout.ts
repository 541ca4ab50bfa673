import { dirname, join, resolve } from "node:path";
import { usualReporterPath } from "@ambit/policy/release";
import type { Platform } from "@ambit/schema";
import { currentPlatform } from "../scan/host.ts";
import { defaultStateDirectory, stateDirectory } from "../state/directory.ts";

export const rootOption = {
  root: { value: "DIR", help: "Work under DIR instead of the real system, and leave the scheduler alone" },
} as const;

/** Where an installation lives. */
export interface Layout {
  platform: Platform;
  /** False under a scratch root. */
  isLive: boolean;
  /** Holds the program. Unlike /usr/local on some Macs, no account but root can write to it. */
  programFolder: string;
  /** What people and guarded launches run. */
  commandPath: string;
  stateDirectory: string;
  /** Moves a system path under the root. */
  place: (path: string) => string;
}

export function layoutUnder(root: string | undefined, platform: Platform = currentPlatform()): Layout {
  function place(path: string): string {
    return root === undefined ? path : join(resolve(root), ...path.replace(/^C:/, "").split(/[\\/]/));
  }
  const commandPath = place(usualReporterPath(platform));
  return {
    platform,
    isLive: root === undefined,
    programFolder: platform === "windows" ? dirname(commandPath) : place("/opt/ambit-reporter"),
    commandPath,
    stateDirectory: process.env.AMBIT_STATE_DIR ? stateDirectory() : place(defaultStateDirectory()),
    place,
  };
}
