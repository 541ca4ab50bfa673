import { isAbsolute, resolve } from "node:path";
import type { AccountFiles } from "./account-files.ts";
import { child } from "./paths.ts";

export const PROFILES = [
  ".profile",
  ".bash_profile",
  ".bashrc",
  ".bash_aliases",
  ".zshenv",
  ".zprofile",
  ".zshrc",
  ".config/fish/config.fish",
  "Documents/PowerShell/Microsoft.PowerShell_profile.ps1",
];

/** `NAME=value`, `set -gx NAME value` and `$env:NAME = value`, also inside an alias. */
const ASSIGNMENT =
  /(?:\b([A-Z][A-Z_]{3,40}) ?= ?|\bset -\w{1,4} ([A-Z][A-Z_]{3,40}) )(?:"([^"]*)"|'([^']*)'|([^\s;"']+))/g;

/**
 * The paths that shell profiles give to variables. A scheduled scan has none of the account's environment, so this
 * is how it finds a relocated folder. Nothing is run: a value that needs a shell to work out is passed over.
 */
export function pathsInProfiles(files: AccountFiles): Map<string, string[]> {
  const { home } = files.account;
  const paths = new Map<string, string[]>();
  const lines = PROFILES.flatMap(
    (name) => files.readText(child(home, name), { unlisted: true })?.split("\n") ?? [],
  );
  for (const line of lines) {
    if (line.trimStart().startsWith("#")) continue;
    for (const [, name, fishName, doubleQuoted, singleQuoted, bare] of line.matchAll(ASSIGNMENT)) {
      const value = doubleQuoted ?? singleQuoted ?? bare ?? "";
      const path = value.replace(/^(?:~|\$HOME|\$\{HOME\}|\$env:USERPROFILE)(?=$|[\\/])/, () => home);
      if (!isAbsolute(path) || /[$`]/.test(value.slice(1))) continue;
      const variable = name ?? fishName ?? "";
      const known = paths.get(variable) ?? [];
      known.push(resolve(path));
      paths.set(variable, known);
    }
  }
  return paths;
}
