import { runProgram } from "./cli/program.ts";
import { commands } from "./commands.ts";

void runProgram(commands, process.argv.slice(2)).then((exitCode) => {
  process.exitCode = exitCode;
});
