import { splitScript } from "./shell-script.ts";
import { oneOf, optionValues, programName, readOptions, textsOf, type Word } from "./words.ts";

/** A command with its shells and other wrappers taken off. */
export interface Unwrapped {
  words: Word[];
  /** The `NAME=value` words that wrappers put in its environment. */
  assignments: Word[];
  /** Where a wrapper moved to before starting it. */
  directory?: string;
  /** A shell read a script, so any later argument may be run as code. */
  scripted: boolean;
}

export type Wrapper = (rest: Word[], found: Unwrapped) => Word[] | undefined;

export const MAX_WRAPPERS = 16;
const assignment = /^[A-Za-z_]\w*=/;
const isPipeFitting = oneOf("tee cat");
const isEnvOption = oneOf("-u --unset -C --chdir -S --split-string");
const isSudoOption = oneOf("-u --user -g --group");
const isWslOption = oneOf("-d --distribution -u --user --cd --shell-type");

function mainCommand(script: Word, dialect: "posix" | "windows", found: Unwrapped): Word[] | undefined {
  found.scripted = true;
  const pipelines = splitScript(script.text, dialect).map((pipeline) =>
    pipeline.map((words) => words.map((text) => ({ text, position: script.position }))),
  );
  const last = pipelines.pop();
  for (const [first, ...rest] of pipelines.flat()) {
    if (first?.text === "cd") found.directory = rest.at(-1)?.text;
    if (first?.text === "export" || first?.text === "set") {
      for (const word of rest) if (assignment.test(word.text)) found.assignments.push(word);
    }
  }
  return last?.find(([first]) => !isPipeFitting(first?.text ?? ""));
}

function posixShell(rest: Word[], found: Unwrapped): Word[] | undefined {
  const { options, operands } = readOptions(rest, (name) => name === "-o");
  const [script] = operands;
  const runsText = options.some(({ name }) => /^-[a-z]{1,8}$/.test(name) && name.includes("c"));
  return script && runsText ? mainCommand(script, "posix", found) : undefined;
}

function windowsShell(flag: RegExp): Wrapper {
  return (rest, found) => {
    const start = rest.findIndex((word) => flag.test(word.text)) + 1;
    const [first, ...others] = rest.slice(start);
    if (start === 0 || !first) return undefined;
    if (others.length === 0) return mainCommand(first, "windows", found);
    if (!others.some((word) => word.text === "&&")) return [first, ...others];
    const text = [first, ...others].map((word) => (word.text.includes(" ") ? `"${word.text}"` : word.text));
    return mainCommand({ text: text.join(" "), position: first.position }, "windows", found);
  };
}

function env(rest: Word[], found: Unwrapped): Word[] | undefined {
  const { options, operands } = readOptions(rest, isEnvOption);
  found.directory = optionValues(options, "-C", "--chdir")[0]?.text ?? found.directory;
  const [script] = optionValues(options, "-S", "--split-string");
  return script ? [...(mainCommand(script, "posix", found) ?? []), ...operands] : operands;
}

function wsl(rest: Word[], found: Unwrapped): Word[] {
  const { options, operands } = readOptions(rest, isWslOption);
  found.directory = optionValues(options, "--cd")[0]?.text ?? found.directory;
  return operands;
}

function afterOptions(rest: Word[]): Word[] {
  return readOptions(rest, () => false).operands;
}

/** For programs that set up an environment and then run what follows `--`. */
export function afterSeparator(...subcommands: string[]): Wrapper {
  return (rest) => {
    const separator = textsOf(rest).indexOf("--");
    return separator > 0 && subcommands.includes(rest[0]?.text ?? "") ? rest.slice(separator + 1) : undefined;
  };
}

export const posixShells = ["sh", "bash", "zsh", "dash", "ksh", "fish"];
const powerShell = windowsShell(/^-(?:c|command)$/i);

const wrappers = new Map<string, Wrapper>([
  ...posixShells.map((name) => [name, posixShell] as const),
  ["cmd", windowsShell(/^\/[ck]$/i)],
  ["powershell", powerShell],
  ["pwsh", powerShell],
  ["env", env],
  ["wsl", wsl],
  ["exec", afterOptions],
  ["nohup", afterOptions],
  ["stdbuf", afterOptions],
  ["sudo", (rest) => readOptions(rest, isSudoOption).operands],
  ["timeout", (rest) => afterOptions(rest).slice(1)],
  ["call", afterOptions],
  ["ambit", afterSeparator("guard")],
  ["op", afterSeparator("run")],
  ["doppler", afterSeparator("run")],
  ["infisical", afterSeparator("run")],
  ["dotenvx", afterSeparator("run")],
  ["aws-vault", afterSeparator("exec")],
  ["mise", afterSeparator("exec", "x")],
]);

export function unwrap(argv: readonly string[]): Unwrapped {
  const words = argv.map((text, position) => ({ text, position }));
  const found: Unwrapped = { words, assignments: [], scripted: false };
  // People put a whole command line in `command`; a path with spaces starts differently.
  if (words[0] && /^[\w.-]+[ =]/.test(words[0].text)) {
    found.words = [...(mainCommand(words[0], "windows", found) ?? [words[0]]), ...words.slice(1)];
  }
  return takeOffWrappers(found);
}

export function takeOffWrappers(found: Unwrapped): Unwrapped {
  for (let depth = 0; depth < MAX_WRAPPERS; depth++) {
    const start = found.words.findIndex((word) => !assignment.test(word.text));
    if (start > 0) found.assignments = found.assignments.concat(found.words.splice(0, start));
    const inner = wrappers.get(programName(found.words[0]?.text ?? ""))?.(found.words.slice(1), found);
    if (!inner?.length) break;
    found.words = inner;
  }
  return found;
}
