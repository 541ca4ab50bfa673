import type { ClientId } from "@ambit/schema";

export type Settings = Record<string, unknown>;

/** How a client reads its managed settings, which a device must follow to prove that a release is in force. */
export interface ProofFacts {
  /** The keys that decide which servers load. A copy of the release says nothing more under these. */
  governingKeys: string[];
  /** Where a further entry permits more, each with the key whose presence in the release makes that matter. */
  permittingLists?: [list: string, closedBy?: string][];
  /** Lists in which order is meaning, besides a server's `command` and `args`. */
  orderedLists?: string[];
  /** It refuses comments and trailing commas. */
  isStrictJson?: boolean;
  /** Its proof is reported even from a device where no account has it. */
  isAlwaysProved?: boolean;
  /** The name of a settings file that is Ambit's alone, and so must say no more than the release. */
  dedicatedName?: string;
  /** The file whose mere presence makes the client load only the servers in it. */
  exclusiveFile?: string;
  /** Settings that outrank the machine's for one account. The path is under its home. */
  accountSettings?: { path: string; label: string };
  /** Where it merges an account's or a project's settings into its allowlist. */
  ownSettings?: OwnSettings;
  /** Every file that it merges with the one at `path`, in order and with that one. */
  mergedFiles?(path: string, listFolder: (folder: string) => string[]): string[];
  /** Where people put a copy of the file at `path` by mistake, and the client never looks. */
  strayPaths?(path: string): string[];
  /** From each source's settings, highest rank first. Unless stated, a higher source replaces a lower one's lists. */
  settingsInEffect?(ranked: Settings[]): Settings;
  /** Why these settings do not show what the client will do. */
  doubt?(inEffect: Settings): string | undefined;
}

/** The patterns take a source's path as a report has it. */
export interface OwnSettings {
  files: RegExp;
  /** Those that every session reads. It reads at most one of the others, its project's. */
  everywhere: RegExp;
  /** Whether a session with these settings can load what the release's allowlist leaves out. */
  widens: (released: Settings, own: Settings[]) => boolean;
}

/** What a client demands of its policy file's owner and rights. It does not use a file that falls short. */
export interface FileTrust {
  client: ClientId;
  /** What only an administrator may be able to change: the file, which must be no link, or every folder above it too. */
  checks: "file" | "path";
  /** Where it does trust a copy on Windows, and the machine's variable that makes it look there. */
  windowsCopy?: { path: string; variable: string };
  /** The paths in a provided command that must pass the same check, or that server is dropped. */
  checkedPaths?: (command: string[]) => string[];
}
