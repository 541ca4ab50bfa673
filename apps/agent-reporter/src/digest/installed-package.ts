import { isAbsolute } from "node:path";
import type { AccountFiles } from "../scan/account-files.ts";
import { child } from "../scan/paths.ts";
import { compareVersions } from "../scan/versions.ts";

export interface Where {
  files: AccountFiles;
  /** For `PATH`, variables in a path, and relocated caches. */
  env: Record<string, string | undefined>;
  /** Where the server starts. Without it, a relative path is unknown. */
  cwd?: string;
}

export interface FileList {
  root: string;
  /** Relative to `root`, with forward slashes. */
  names: string[];
}

export interface InstalledPackage {
  path: string;
  version: string;
  listFiles(): FileList | undefined;
}

/** The pinned version, or else the newest. */
export function choose(
  candidates: InstalledPackage[],
  version: string | undefined,
): InstalledPackage | undefined {
  if (version) return candidates.find((candidate) => candidate.version === version);
  return candidates.toSorted((a, b) => compareVersions(b.version, a.version))[0];
}

/** A launcher's folder: where `variable` puts it, or else its usual places in the home. */
export function launcherFolders({ files, env }: Where, variable: string, usual: string[]): string[] {
  const moved = env[variable];
  return moved && isAbsolute(moved) ? [moved] : usual.map((folder) => child(files.account.home, folder));
}

export function subfolders({ files }: Where, folders: string[], pattern = /^[^.]/): string[] {
  return folders.flatMap((folder) =>
    files
      .list(folder, { unlisted: true })
      .filter((entry) => !entry.isFile() && pattern.test(entry.name))
      .map((entry) => child(folder, entry.name)),
  );
}
