// The doubts that starting a server with its launcher alone would not remove.

export const VARIABLE_PROGRAM = "A variable chooses what it runs.";
export const VARIABLE_ADDRESS = "A variable chooses its host.";
export const UNQUOTED_VARIABLE = "A variable with no quotes round it could add options to its launcher.";
export const INSTALLED_COPY = "It runs a copy on disk, which could hold anything.";
export const MOUNTED_PROGRAM = "It may run a mounted file in place of the image's own command.";

const ADVICE = new Map([
  // No exact rule may have such a variable either.
  [VARIABLE_PROGRAM, "Write what it runs in place of the variable."],
  [VARIABLE_ADDRESS, "Write the server's address out in full."],
  [UNQUOTED_VARIABLE, "Put the variable in double quotes."],
  [INSTALLED_COPY, "Start the package with a launcher such as npx or uvx, or ask for this exact launch."],
  [MOUNTED_PROGRAM, "Mount that folder by itself, or ask for this exact launch."],
]);

/** What to change, for a doubt that `doubtAbout` gave. */
export function adviceOn(doubt: string): string {
  return ADVICE.get(doubt) ?? "Start the server with its launcher alone, or ask for this exact launch.";
}
