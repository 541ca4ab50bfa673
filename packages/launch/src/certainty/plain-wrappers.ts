import { overridesLaunch, splitAssignment } from "../identity/overrides.ts";
import { isInProject } from "../identity/own-scripts.ts";
import { splitScript } from "../identity/shell-script.ts";
import { oneOf, programName } from "../identity/words.ts";

const HOME = String.raw`^(?:\$\{(?:HOME|USERPROFILE)\}|\$HOME)`;
const CONDA = "(?:anaconda|miniconda|miniforge)3";

/** Where package managers and version managers put launchers. */
const INSTALL_FOLDER = new RegExp(
  [
    `^/(?:bin|usr|snap|opt/(?:homebrew|local|${CONDA})|home/linuxbrew|Applications|Library)/`,
    "^/(?:nix/store|run/current-system|etc/profiles/per-user)/",
    String.raw`^[a-z]:/(?:Program Files[^/]*|PROGRA~\d|ProgramData/chocolatey|Windows/System32|Python\d+|nvm4w)/`,
    String.raw`${HOME}/\.(?:nvm|config/nvm|volta|asdf|fnm|nodenv|nodebrew|anyenv|proto|npm-global|pyenv|bun|deno)/`,
    String.raw`${HOME}/(?:\.(?:cargo|local|docker|rd|orbstack|nix-profile|dotnet)|scoop|${CONDA})/`,
    `${HOME}/AppData/(?:Roaming|Local)/(?:npm|pnpm|nvm|fnm|Volta|Python|Programs|Microsoft/WinGet)/`,
    `${HOME}/Library/(?:pnpm|Python|Application Support/(?:fnm|Herd))/`,
  ].join("|"),
  "i",
);

/** What leads from such a folder to anyone's files. A variable may hold `..`. */
const WAY_OUT = /\/(?:\.\.|node_modules|tmp)\/|^[^/]*\/.*[$%{]/;

/** A name on `PATH`, or a file where launchers are installed. Any other file may be anything with that name. */
export function isInstalled(program: string, project: string | undefined): boolean {
  if (/^[\w.-]+$/.test(program)) return true;
  // People double a path's backslashes, but two at its start name another machine.
  const path = program.replace(/^\\|\\+/g, "/");
  return INSTALL_FOLDER.test(path) && !WAY_OUT.test(path) && !isInProject(path, project);
}

/** Settings of launchers and runtimes. More of them can pick code than `overridesLaunch` raises a finding for. */
const LAUNCHER_SETTING = new RegExp(
  [
    "^(?:NPM_CONFIG|UV|PIPX?|BUN|DENO|YARN|PNPM|COREPACK|DOCKER|CONTAINERS|GIT|LD|XDG|SSL|OPENSSL|NIX|NUGET)_",
    "^(?:TS_NODE|TSX|VOLTA|NVM|ASDF|MISE|PYENV|CONDA)_",
    "^(?:NODE_|PYTHON)",
    "^(?:ENV|SHELLOPTS|PREFIX|DESTDIR|TMPDIR|(?:LOCAL)?APPDATA|VIRTUAL_ENV|JAVA_HOME|GO(?:FLAGS|ROOT|PATH)|(?:HTTPS?|ALL)_PROXY)$",
  ].join("|"),
  "i",
);

/** Those of them that pick none. `overridesLaunch` reads the value of `NODE_OPTIONS`. */
const HARMLESS_SETTING =
  /^(?:NODE_(?:ENV|OPTIONS|NO_WARNINGS)|PYTHON(?:UNBUFFERED|IOENCODING|UTF8|DONTWRITEBYTECODE)|NPM_CONFIG_(?:YES|LOGLEVEL)|DOCKER_CONTAINER|GIT_(?:AUTHOR|COMMITTER)_(?:NAME|EMAIL))$/i;

/** For `NAME=value`, or a bare `NAME` whose value comes from elsewhere. */
export function isHarmlessVariable(text: string): boolean {
  const [name, value] = splitAssignment(text);
  const mayPickCode = LAUNCHER_SETTING.test(name) && !HARMLESS_SETTING.test(name);
  return /^\w+$/.test(name) && !mayPickCode && !overridesLaunch(name, value || "any value");
}

const PLAIN_TEXT = String.raw`[\w@%+=:,./~^-]`;
/** `$NAME` is the shell's to fill in. A client would paste any `${NAME}` but the home into the script as code. */
const VARIABLE = String.raw`\$(?:[A-Za-z_]|\{HOME\})`;
const SIMPLE_COMMAND = new RegExp(
  String.raw`^(?:${PLAIN_TEXT}| |${VARIABLE}|'[^'$]*'|"(?:[^"$\\\x60!]|${VARIABLE})*")*$`,
);

/** A login or interactive shell is how people get their version manager's `PATH`. */
const SHELL_FLAGS = /^(?:(?:-[il]{1,2}|--login) )*-[il]{0,2}c$/;

function simpleScript(rest: string[]): string[] | undefined {
  const script = rest.at(-1)?.replace(/ 2> ?\/dev\/null$/, "");
  if (!SHELL_FLAGS.test(rest.slice(0, -1).join(" ")) || !script || !SIMPLE_COMMAND.test(script))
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

const isWslChoice = oneOf("-d --distribution -u --user");
const isWslExec = oneOf("-e --exec");

function wsl(rest: string[]): string[] | undefined {
  let start = 0;
  while (isWslChoice(rest[start] ?? "") && /^\w[\w.-]*$/.test(rest[start + 1] ?? "")) start += 2;
  const flag = rest[start] ?? "";
  const words = rest.slice(flag === "--" || isWslExec(flag) ? start + 1 : start);
  // Without `--exec`, the distribution's shell reads the words once more.
  const isPlain = isWslExec(flag) || words.every((word) => /^[\w@=:,./ -]+$/.test(word));
  return isPlain && /^[\w/]/.test(words[0] ?? "") ? words : undefined;
}

/** With `--env-file`, it could set any variable. */
function op(rest: string[]): string[] | undefined {
  const end = rest.indexOf("--");
  const isPlain = /^run(?: --no-masking| --account[ =][\w.-]+)*$/.test(rest.slice(0, end).join(" "));
  return end > 0 && isPlain ? rest.slice(end + 1) : undefined;
}

/** Each gives the one command that it runs and nothing else, or undefined where it might do more. */
const wrappers = new Map<string, (rest: string[]) => string[] | undefined>([
  ["sh", simpleScript],
  ["bash", simpleScript],
  ["zsh", simpleScript],
  ["cmd", cmd],
  ["env", (rest) => (rest[0]?.startsWith("-") ? undefined : rest)],
  ["op", op],
  ["wsl", wsl],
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
