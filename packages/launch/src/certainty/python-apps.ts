// Python's application servers import what their arguments name, as in `uvicorn MODULE:ATTRIBUTE`.
import { programName } from "../identity/words.ts";
import { identified, type PossibleServer } from "./guesses.ts";
import { PYTHON_RUNNERS } from "./other-wrappers.ts";

/** As a program, a module, or a package with its extras or version. */
const RUNNER = new RegExp(`^(?:${PYTHON_RUNNERS.join("|")}|mcp)(?:$|[[@=<>~])`);
const FILE = /^([^-].*\.py)(?::[\w.]+)?$/;
const MODULE = /^(?:--app=)?([a-z_][\w.]*):[a-z_][\w.]*(?:\(.*\))?$/i;
const MAX_COMMANDS = 32;

function isRunner(word: string, index: number, words: readonly string[]): boolean {
  const name = programName(word);
  // Elsewhere, `mcp` is a subcommand or the end of a name.
  return RUNNER.test(name) && (!name.startsWith("mcp") || /^(?:run|dev)$/.test(words[index + 1] ?? ""));
}

/** The modules and files that such a server among these words may import. */
export function pythonApps(words: readonly string[], project: string | undefined): PossibleServer[] {
  const start = words.findIndex(isRunner);
  if (start < 0) return [];
  const commands = words.slice(start + 1).flatMap((word, index) => {
    const file = FILE.exec(word)?.[1];
    if (file) return [["python", file]];
    const module = /^(?:-m|--module)$/.test(words[start + index] ?? "") ? word : MODULE.exec(word)?.[1];
    // A module is an installed package's, or a file in the folder where it starts.
    return module
      ? [
          ["python", "-m", module],
          ["python", `${module.replaceAll(".", "/")}.py`],
        ]
      : [];
  });
  return commands.slice(0, MAX_COMMANDS).flatMap((command) => identified({ command, project }));
}
