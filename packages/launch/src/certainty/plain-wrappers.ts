import { overridesLaunch, splitAssignment } from "../identity/overrides.ts";
import { isInProject } from "../identity/own-scripts.ts";
import { splitScript } from "../identity/shell-script.ts";
import { programName } from "../identity/words.ts";

/** Where package managers and version managers put launchers. */
const INSTALL_FOLDER = new RegExp(
  [
    "^/(?:bin|usr|snap|opt/(?:homebrew|local)|home/linuxbrew|nix/store|run/current-system|Applications|Library)/",
    String.raw`^[a-z]:/(?:Program Files[^/]*|Windows/System32|Python\d+|nvm4w)/`,
    String.raw`^(?:\$\{(?:HOME|USERPROFILE)\}|\$HOME)/(?:\.(?:nvm|volta|asdf|fnm|nodenv|pyenv|bun|deno|cargo|local|docker|rd|orbstack|nix-profile|dotnet)|scoop|AppData/(?:Roaming/(?:npm|nvm)|Local/Programs)|Library/(?:pnpm|Application Support/fnm))/`,
  ].join("|"),
  "i",
);

/** What leads from such a folder to anyone's files. A variable may hold `..`. */
const WAY_OUT = /\/(?:\.\.|node_modules|tmp)\/|\/.*[$%{]/;

/** A name on `PATH`, or a file where launchers are installed. Any other file may be anything with that name. */
export function isInstalled(program: string, project: string | undefined): boolean {
  if (/^[\w.-]+$/.test(program)) return true;
  const path = program.replaceAll("\\", "/");
  return INSTALL_FOLDER.test(path) && !WAY_OUT.test(path) && !isInProject(path, project);
}

/** Settings of launchers and runtimes. More of them can pick code than `overridesLaunch` raises a finding for. */
const LAUNCHER_SETTING = new RegExp(
  [
    "^(?:NPM_CONFIG|UV|PIPX?|BUN|DENO|YARN|PNPM|COREPACK|DOCKER|CONTAINERS|GIT|LD|XDG|SSL|OPENSSL|NIX|NUGET)_",
    "^(?:TS_NODE|TSX|VOLTA|NVM|ASDF|MISE|PYENV|CONDA)_",
    "^NODE_(?!ENV$|OPTIONS$)",
    "^PYTHON(?!UNBUFFERED$|IOENCODING$|UTF8$)",
    "^(?:ENV|SHELLOPTS|PREFIX|DESTDIR|TMPDIR|(?:LOCAL)?APPDATA|VIRTUAL_ENV|JAVA_HOME|GO(?:FLAGS|ROOT|PATH)|(?:HTTPS?|ALL)_PROXY)$",
  ].join("|"),
  "i",
);

/** For `NAME=value`, or a bare `NAME` whose value comes from elsewhere. */
export function isHarmlessVariable(text: string): boolean {
  const [name, value] = splitAssignment(text);
  return /^\w+$/.test(name) && !LAUNCHER_SETTING.test(name) && !overridesLaunch(name, value || "any value");
}

const PLAIN_TEXT = String.raw`[\w@%+=:,./~^-]`;
/** `$NAME` is the shell's to fill in. A client would paste any `${NAME}` but the home into the script as code. */
const VARIABLE = String.raw`\$(?:[A-Za-z_]|\{HOME\})`;
const SIMPLE_COMMAND = new RegExp(
  String.raw`^(?:${PLAIN_TEXT}| |${VARIABLE}|'[^'$]*'|"(?:[^"$\\\x60!]|${VARIABLE})*")*$`,
);

function simpleScript([flag, script, ...others]: string[]): string[] | undefined {
  if (!/^-l?c$/.test(flag ?? "") || !script || others.length > 0 || !SIMPLE_COMMAND.test(script))
    return undefined;
  const words = splitScript(script, "posix")[0]?.[0];
  return words?.[0] === "exec" ? words.slice(1) : words;
}

/** What a client fills in, other than the home and the project. */
const CLIENTS_VARIABLE = /\$\{(?!(?:HOME|USERPROFILE|workspaceFolder)\})|\$[A-Za-z_]|\{(?:env|file):/;

/** cmd reads `&` in a variable's value as a second command. To it, any text between two `%` is a variable's name. */
export function hasVariableForCmd(argv: string[]): boolean {
  const start = argv.findIndex((word) => programName(word) === "cmd");
  if (start < 0 || !argv.slice(start).some((word) => /^\/c$/i.test(word))) return false;
  const line = argv.slice(start + 1).join(" ");
  const names = line.match(/%[^%]*%/g) ?? [];
  return CLIENTS_VARIABLE.test(line) || names.some((name) => name.toUpperCase() !== "%USERPROFILE%");
}

function cmd(rest: string[]): string[] | undefined {
  const start = rest.findIndex((word) => !/^\/[ds]$/i.test(word));
  const words = rest.slice(start + 1);
  if (rest[start]?.toLowerCase() !== "/c" || words.some((word) => /[&|<>^()"!\r\n]/.test(word)))
    return undefined;
  return words.length === 1 ? words[0]?.trim().split(/ +/) : words;
}

/** Each gives the one command that it runs and nothing else, or undefined where it might do more. */
const wrappers = new Map<string, (rest: string[]) => string[] | undefined>([
  ["sh", simpleScript],
  ["bash", simpleScript],
  ["zsh", simpleScript],
  ["cmd", cmd],
  ["env", (rest) => (rest[0]?.startsWith("-") ? undefined : rest)],
  ["op", ([run, separator, ...words]) => (run === "run" && separator === "--" ? words : undefined)],
  [
    "wsl",
    (rest) =>
      rest.every((word) => /^[\w@=:,./-]+$/.test(word)) && /^\w/.test(rest[0] ?? "") ? rest : undefined,
  ],
]);

const MAX_WRAPPERS = 4;

/** The command inside the wrappers that do nothing but start it, or the word that stands in the way. */
export function withoutPlainWrappers(
  argv: string[],
  project: string | undefined,
): { command: string[] } | { obstacle: string } {
  let command = argv;
  for (let depth = 0; depth < MAX_WRAPPERS; depth++) {
    const [program = ""] = command;
    const inner = wrappers.get(programName(program))?.(command.slice(1));
    if (!inner) break;
    if (!isInstalled(program, project)) return { obstacle: program };
    const start = inner.findIndex((word) => !/^\w+=/.test(word));
    const harmful = inner.slice(0, Math.max(start, 0)).find((word) => !isHarmlessVariable(word));
    if (harmful !== undefined) return { obstacle: splitAssignment(harmful)[0] };
    command = inner.slice(start);
  }
  return { command };
}
