import { chmodSync, existsSync } from "node:fs";
import { join, resolve } from "node:path";
import { makeReadableDirectory } from "./atomic-file.ts";
import { checkWindowsOwner, restrictOnWindows, windowsAccess } from "./windows.ts";

/** Reads no variable: a project's config chooses the guard's environment. */
export function defaultStateDirectory(): string {
  if (process.platform === "darwin") return "/Library/Application Support/Ambit";
  if (process.platform === "win32") return "C:\\ProgramData\\Ambit";
  return "/var/lib/ambit";
}

export function stateDirectory(): string {
  return resolve(process.env.AMBIT_STATE_DIR || defaultStateDirectory());
}

const folders = {
  /** The credential, and whatever else only the sync may see. */
  private: { mode: 0o700, windows: [] },
  /** The held release and the last sync's outcome. Nothing about any account. */
  public: { mode: 0o755, windows: [windowsAccess.usersRead] },
  /** Anyone may leave a request; the sticky bit keeps each from the other accounts. */
  requests: { mode: 0o1777, windows: [windowsAccess.usersAddFiles, windowsAccess.creatorOwns] },
  /** A file per account, readable by that account alone. */
  answers: { mode: 0o711, windows: [] },
};
export type StateFolder = keyof typeof folders;
export const stateFolders = Object.keys(folders) as StateFolder[];

export function statePath(directory: string, folder: StateFolder, name = ""): string {
  return join(directory, folder, name);
}

export function prepareStateDirectory(directory: string): void {
  if (existsSync(directory)) {
    checkWindowsOwner(directory);
  } else {
    makeReadableDirectory(directory);
    restrictOnWindows(directory, [windowsAccess.usersRead]);
  }
  for (const folder of stateFolders) {
    const path = statePath(directory, folder);
    if (!existsSync(path)) makeReadableDirectory(path);
    chmodSync(path, folders[folder].mode);
    restrictOnWindows(path, folders[folder].windows);
  }
}
