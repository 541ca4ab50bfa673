// Programs that Ambit takes for the server, though their arguments say what really runs.
import type { ParsedCommand } from "../identity/identify.ts";
import { oneOf, programName } from "../identity/words.ts";

export const isRunningSubcommand = oneOf("run exec dlx x");

/** Python's application servers import what their arguments name. */
export const PYTHON_RUNNERS = [
  "uvicorn",
  "gunicorn",
  "hypercorn",
  "daphne",
  "granian",
  "waitress-serve",
  "flask",
  "fastmcp",
];

/** Programs, packages and images that run what their arguments name, with no `--` or launcher before it. */
const isWrapperName =
  oneOf(`nice arch caffeinate xvfb-run firejail sandbox-exec srt proxychains4 flatpak-spawn dotenv envchain sops pkgx
  nvm-exec nodemon node python npx npm pnpm yarn bun uv ${PYTHON_RUNNERS.join(" ")} @modelcontextprotocol/inspector`);
const LAUNCHER_MODULE = new RegExp(
  `^python -m (?:pipx|uv|debugpy|runpy|pdb|cProfile|${PYTHON_RUNNERS.join("|")})$`,
);
/** These do nothing but fetch and run, where `python` or `docker` may be the value of a server's option. */
const FETCHING_COMMAND = /^(?:\S*[\\/=])?(?:npx|pnpx|bunx|uvx|pipx)(?:\.cmd|\.exe)?(?: |$)/;

export function isWrapper({ launcher, source }: ParsedCommand): boolean {
  return (
    isWrapperName(launcher === undefined ? programName(source.name) : source.name) ||
    LAUNCHER_MODULE.test(source.name) ||
    (source.kind === "pypi" && source.name === "mcp")
  );
}

/** An allow leaves a server's arguments free, so with such a launch it would cover any code at all. */
export function runsItsArguments(parsed: ParsedCommand): boolean {
  const [first, ...rest] = parsed.serverArguments;
  if (!first) return false;
  // As in `volta run COMMAND`.
  const hasSubcommand =
    parsed.launcher === undefined &&
    isRunningSubcommand(first.text) &&
    rest.some(({ text }) => !text.startsWith("-"));
  return (
    hasSubcommand ||
    isWrapper(parsed) ||
    parsed.serverArguments.some(({ text }) => FETCHING_COMMAND.test(text))
  );
}
