import type { Subject } from "../types.ts";

const INSTALLED = /^.*[\\/]installed-plugins(?:[\\/][^\\/]+){2}(?=[\\/])/;
const CONFIG_FILE = /(?:[\\/](?:\.\w+-plugin|\.github[\\/]plugin))?[\\/][^\\/]*$/;

/**
 * Copilot CLI fills in a plugin's folder only after its lists have let the launch through. A report has the folder, which
 * tells one plugin's script from another's, so this puts a placeholder back.
 */
export function commandAsMatched({ command, scope, path }: Subject): string[] | undefined {
  if (scope !== "plugin" || !path) return command;
  const folder = INSTALLED.exec(path)?.[0] ?? path.replace(CONFIG_FILE, "");
  // A device writes the home out in a command, and not in a path.
  const belowHome = folder.replace(/^\$\{\w+\}/, "") || folder;
  return command?.map((word) => {
    const known = word.includes(folder) ? folder : belowHome;
    return known ? word.replaceAll(known, () => "${PLUGIN_ROOT}") : word;
  });
}
