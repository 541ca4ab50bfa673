import { isAbsolute, resolve } from "node:path";
import type { Platform } from "@ambit/schema";
import type { AccountFiles } from "./account-files.ts";
import type { Host } from "./host.ts";
import { child, isInside } from "./paths.ts";
import { pathsInProfiles } from "./relocations.ts";

/** `own`: the caller's account. `other`: one that root scans. `given`: named by `--home`. */
export type Standing = "own" | "other" | "given";

export function windowsFolders({ env, root }: Host): { programFiles: string; programData: string } {
  return {
    // In a 32-bit process, ProgramFiles names the x86 folder, which no client reads.
    programFiles: env.ProgramW6432 ?? child(root, "Program Files"),
    programData: env.ProgramData ?? child(root, "ProgramData"),
  };
}

/** Where one account keeps things. A folder that a variable can move is a list: the moved ones, then the usual one. */
export class Places {
  readonly files: AccountFiles;
  readonly host: Host;
  readonly platform: Platform;
  readonly home: string;
  readonly #standing: Standing;
  readonly #claimed = new Set<string>();
  #profilePaths: Map<string, string[]> | undefined;

  constructor(files: AccountFiles, host: Host, standing: Standing) {
    this.files = files;
    this.host = host;
    this.platform = host.platform;
    this.home = files.account.home;
    this.#standing = standing;
  }

  inHome(relativePath: string): string {
    return child(this.home, relativePath);
  }

  inRoot(relativePath: string): string {
    return child(this.host.root, relativePath);
  }

  /** What the process and the account's shell profiles set `variable` to. */
  relocations(variable: string): string[] {
    this.#profilePaths ??= pathsInProfiles(this.files);
    const isInHome = (path: string): boolean => isInside(path, this.home);
    const value = this.host.env[variable];
    const inherited = value && isAbsolute(value) ? [resolve(value)] : [];
    const exported = this.#profilePaths.get(variable) ?? [];
    return [
      ...(this.#standing === "own" ? inherited : inherited.filter(isInHome)),
      ...(this.#standing === "given" ? exported.filter(isInHome) : exported),
    ];
  }

  movable(variable: string, usualInHome: string, relativePath?: string): string[] {
    const folders = [...new Set([...this.relocations(variable), this.inHome(usualInHome)])];
    return relativePath ? within(folders, relativePath) : folders;
  }

  /** Under `~/.config`, on any platform. */
  inConfig(relativePath: string): string[] {
    return this.movable("XDG_CONFIG_HOME", ".config", relativePath);
  }

  /** Under the platform's folder for application data. */
  inAppData(relativePath: string): string[] {
    if (this.platform === "macos") return [this.inHome(`Library/Application Support/${relativePath}`)];
    if (this.platform === "linux") return this.inConfig(relativePath);
    return this.movable("APPDATA", "AppData/Roaming", relativePath);
  }

  inLocalAppData(relativePath: string): string[] {
    return this.platform === "windows" ? this.movable("LOCALAPPDATA", "AppData/Local", relativePath) : [];
  }

  /** A client's machine-wide folder: under `/etc`, `/Library/Application Support` or `ProgramData`. */
  systemFolder(names: Record<Platform, string>): string {
    if (this.platform === "windows") return child(windowsFolders(this.host).programData, names.windows);
    return this.inRoot(
      this.platform === "linux" ? `etc/${names.linux}` : `Library/Application Support/${names.macos}`,
    );
  }

  /** The entries of these folders whose names match, as paths. */
  entries(folders: string[], pattern = /^[^.]/): string[] {
    return folders.flatMap((folder) =>
      this.files
        .list(folder)
        .filter(({ name }) => pattern.test(name))
        .map(({ name }) => child(folder, name)),
    );
  }

  existing(paths: string[]): string[] {
    return paths.filter((path) => this.files.stat(path));
  }

  /** True the first time only. The home can also be a project, and its files must not count twice. */
  claim(key: string): boolean {
    return !this.#claimed.has(key) && Boolean(this.#claimed.add(key));
  }
}

export function within(folders: string[], ...relativePaths: string[]): string[] {
  return folders.flatMap((folder) => relativePaths.map((relativePath) => child(folder, relativePath)));
}
