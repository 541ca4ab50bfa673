import { delimiter, isAbsolute, resolve } from "node:path";
import type { Where } from "./installed-package.ts";

const VARIABLE = /^~(?=[\\/])|\$\{(?:env:)?(\w+)\}|\$(\w+)|%(\w+)%/g;

/** The real path of a script or binary. A command with no folder is looked up on `PATH`; a script is not. */
export function findProgram(written: string, isCommand: boolean, where: Where): string | undefined {
  const { files, env, cwd } = where;
  const { home } = files.account;
  const builtIn = new Map([
    ["HOME", home],
    ["USERPROFILE", home],
    ["userHome", home],
    ["workspaceFolder", cwd],
    ["CLAUDE_PROJECT_DIR", cwd],
  ]);
  const path = written.replace(VARIABLE, (reference, braced?: string, bare?: string, windows?: string) => {
    const name = braced ?? bare ?? windows ?? "HOME";
    return builtIn.get(name) ?? (Object.hasOwn(env, name) ? env[name] : undefined) ?? reference;
  });
  const found = candidates(path, isCommand, where).find((candidate) => files.stat(candidate)?.isFile());
  return found && files.realPath(found);
}

function candidates(path: string, isCommand: boolean, { files, env, cwd }: Where): string[] {
  const suffixes = isCommand && files.platform === "windows" ? [".exe", ".cmd", ".bat", ""] : [""];
  if (isAbsolute(path)) return suffixes.map((suffix) => path + suffix);
  const isOnPath = isCommand && !/[\\/]/.test(path);
  const folders = isOnPath ? (env.PATH ?? env.Path ?? "").split(delimiter) : [cwd ?? ""];
  return folders
    .filter((folder) => isAbsolute(folder))
    .flatMap((folder) => suffixes.map((suffix) => resolve(folder, path + suffix)));
}
