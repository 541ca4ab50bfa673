// Wrappers that look like a server at first: each is a program or a package, with a command among its arguments.
import type { Target } from "./launchers.ts";
import { oneOf, optionValues, programName, readOptions, type Word } from "./words.ts";
import { afterSeparator, takeOffWrappers, type Unwrapped, type Wrapper } from "./wrappers.ts";

/** The command follows the options. `setting` is the one whose value is `NAME=value`. */
function afterOptions(valued: string, setting = ""): Wrapper {
  const takesValue = oneOf(`${valued} ${setting}`);
  return (rest, found) => {
    const { options, operands } = readOptions(rest, takesValue);
    found.assignments = found.assignments.concat(optionValues(options, setting));
    return operands;
  };
}

function afterSubcommand(subcommand: string, wrapper: Wrapper): Wrapper {
  return ([first, ...rest], found) => (first?.text === subcommand ? wrapper(rest, found) : undefined);
}

const afterSwitches = afterOptions("");
const afterDotenvOptions = afterOptions("-c -e -f --file --dotenv", "-v");
const isDotenvQuery = oneOf("get set unset list");

/** npm's takes the command at once, and Python's after `run`. */
function dotenv(rest: Word[], found: Unwrapped): Word[] | undefined {
  // The value of `-c` is optional.
  const bare = rest.findIndex(({ text }, index) => text === "-c" && rest[index + 1]?.text.startsWith("-"));
  const isOwn = bare >= 0 && !rest.slice(0, bare).some(({ text }) => text === "--");
  const words = afterDotenvOptions(isOwn ? rest.toSpliced(bare, 1) : rest, found);
  if (isDotenvQuery(words?.[0]?.text ?? "")) return undefined;
  return words?.[0]?.text === "run" ? afterSwitches(words.slice(1), found) : words;
}

const programs = new Map<string, Wrapper>([
  ["dotenv", dotenv],
  ["dotenvx", afterSeparator("run")],
  ["cross-env", (rest) => rest],
  ["env-cmd", afterOptions("-e --environments -f --file -r --rc-file")],
  ["envmcp", afterOptions("-e --env-file")],
  ["envchain", (rest) => (rest[0]?.text.startsWith("-") ? undefined : rest.slice(1))],
  ["direnv", afterSubcommand("exec", (rest) => rest.slice(1))],
  ["volta", afterSubcommand("run", afterOptions("--node --npm --pnpm --yarn", "--env"))],
  ["fnm", afterSubcommand("exec", afterOptions("--using"))],
  ["asdf", afterSubcommand("exec", afterSwitches)],
  ["nice", afterOptions("-n --adjustment")],
  ["caffeinate", afterOptions("-t -w")],
]);

const programOfPackage = new Map([
  ["dotenv-cli", "dotenv"],
  ["@dotenvx/dotenvx", "dotenvx"],
  ["cross-env", "cross-env"],
  ["env-cmd", "env-cmd"],
  ["envmcp", "envmcp"],
]);

/** These may give their arguments to a shell. */
const usesShell = oneOf("envmcp env-cmd");

function programOf({ source, launcher, reference, options }: Target): string | undefined {
  if (launcher === undefined) return programName(reference.text);
  // With `--package`, the command may be another package's.
  const isItsCommand = source.kind === "npm" && !options.some(({ value }) => value === reference);
  return isItsCommand ? programOfPackage.get(source.name) : undefined;
}

/** The command that the target starts, if it is such a wrapper. */
export function commandBehind(target: Target, outer: Unwrapped): Unwrapped | undefined {
  const program = programOf(target) ?? "";
  const wrapper = programs.get(program);
  if (!wrapper) return undefined;
  const found = { ...outer, scripted: outer.scripted || target.launcher !== undefined || usesShell(program) };
  const words = wrapper(target.serverArguments, found);
  return words?.length ? takeOffWrappers({ ...found, words: [...words] }) : undefined;
}
