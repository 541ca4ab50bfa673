import { parseCommand } from "./identify.ts";
import { startsCommand } from "./launchers.ts";
import { splitScript } from "./shell-script.ts";
import { npmSource, pypiSource, type Source } from "./sources.ts";
import { oneOf, optionValues, textsOf } from "./words.ts";

/** Far more than any real launch has. */
const MAX_COMMANDS = 32;
const MAX_DEPTH = 4;

const isNpmRunner = oneOf("npx pnpx bunx npm pnpm yarn bun");
const isPythonRunner = oneOf("uvx uv pipx");

function fetchedByLauncher(command: string[]): Source[] {
  const parsed = parseCommand(command);
  return (parsed ? [parsed, ...parsed.wrapperTools] : []).flatMap(({ launcher = "", source, options }) => {
    const values = (...names: string[]): string[] => textsOf(optionValues(options, ...names));
    if (isNpmRunner(launcher)) return [source, ...values("-p", "--package").map(npmSource)];
    // A comma also stands between extras, and between the ends of a range.
    const others = values("--with", "-w").flatMap((list) => list.split(/,(?=\s*[a-z])(?![\w, -]*\])/i));
    return [source, ...(isPythonRunner(launcher) ? others.map((spec) => pypiSource(spec.trim())) : [])];
  });
}

/** What each launcher in a command is asked for, wherever it stands: also among a program's arguments, or in a script. */
export function fetchedBy(command: readonly string[]): Source[] {
  const commands: string[][] = [];
  function search(words: readonly string[], depth: number): void {
    for (const [index, word] of words.entries()) {
      if (commands.length === MAX_COMMANDS) return;
      if (startsCommand(word, words[index + 1])) commands.push(words.slice(index));
      if (depth === MAX_DEPTH || !word.includes(" ")) continue;
      const script = word.replace(/^--[\w-]+=/, "");
      for (const inner of splitScript(script, /\\[\w.]/.test(script) ? "windows" : "posix").flat())
        search(inner, depth + 1);
    }
  }
  search(command, 0);
  return commands.flatMap(fetchedByLauncher);
}
