import { type CommandListing, exitCodes } from "./command.ts";
import { commandHelp, programHelp } from "./help.ts";
import { parseArguments } from "./parse-arguments.ts";
import { coloursFor, print, printError, safeText, showProgress } from "./terminal.ts";
import { UserError } from "./user-error.ts";
import { version } from "./version.ts";

/** Resolves to the exit code, and never rejects. */
export async function runProgram(commands: CommandListing[], args: string[]): Promise<number> {
  try {
    return await dispatch(commands, args);
  } catch (error) {
    return reportFailure(error);
  }
}

async function dispatch(commands: CommandListing[], [name = "help", ...args]: string[]): Promise<number> {
  if (["--version", "-v", "version"].includes(name)) return answer(version);
  if (["--help", "-h", "help"].includes(name)) {
    const topic = commands.find((candidate) => candidate.name === args[0]);
    return topic ? dispatch(commands, [topic.name, "--help"]) : answer(programHelp(commands));
  }
  const listing = commands.find((candidate) => candidate.name === name);
  if (!listing) {
    const names = commands.map((candidate) => candidate.name).join(", ");
    throw new UserError(`There is no command "${name.split("=", 1)[0]}".`, `The commands are ${names}.`);
  }
  const { command } = await listing.load();
  const invocation = parseArguments(name, command, args);
  return invocation === "help" ? answer(commandHelp(listing, command)) : command.run(invocation);
}

function answer(text: string): number {
  print(text);
  return exitCodes.ok;
}

function reportFailure(error: unknown): number {
  const failure =
    error instanceof UserError
      ? error
      : new UserError(
          error instanceof Error ? error.message : String(error),
          "Set AMBIT_DEBUG=1 and run it again to see where this came from.",
        );
  showProgress("");
  printError(`${coloursFor("stderr").red("ambit:")} ${safeText(failure.message)}`);
  if (failure.nextStep) printError(safeText(failure.nextStep));
  if (process.env.AMBIT_DEBUG && error instanceof Error) {
    for (const line of (error.stack ?? "").split("\n")) printError(safeText(line));
  }
  return failure.exitCode;
}
