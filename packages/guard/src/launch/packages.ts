// A launcher needs its registry and a writable cache, and could fetch other code than was digested. So it only
// fetches, running nothing of the package, and the guard then starts the installed copy itself.
import { readFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { type ParsedCommand, parseCommand, splitAssignment } from "@ambit/launch/identity";
import { redactText } from "@ambit/launch/redaction";
import { decodeText, isRecord } from "@ambit/text/formats";
import spawn from "cross-spawn";
import { GuardError } from "../guard-error.ts";
import type { Environment } from "./environment.ts";

type PackageLaunch = {
  /** Fetches the package into the launcher's cache. */
  fetch(env: Environment, cwd: string): void;
  /** `path` is where the digest found the package. */
  installed(path: string): { argv: string[]; env: Environment };
};

const FETCH_MS = 5 * 60_000;

function npmProgram(folder: string, command: string | undefined): string {
  const { name, bin } = JSON.parse(decodeText(readFileSync(join(folder, "package.json"))));
  const shortName = String(name).replace(/^@[^/]*\//, "");
  const programs = new Map(Object.entries(isRecord(bin) ? bin : { [shortName]: bin }));
  const files = [...new Set(programs.values())];
  const file = command === undefined && files.length === 1 ? files[0] : programs.get(command ?? shortName);
  if (typeof file === "string") return resolve(folder, file);
  throw new GuardError(
    `The package ${name} has no program ${command ?? shortName}.`,
    "Name one with --package.",
  );
}

/** `distInfo` lies in `<environment>/lib/<python>/site-packages`, or on Windows in `<environment>/Lib/site-packages`. */
function pythonProgram(distInfo: string, command: string): string {
  const scripts = process.platform === "win32" ? "../../Scripts" : "../../../bin";
  return resolve(dirname(distInfo), scripts, command);
}

function fetchCommand(
  { source, launcher, options, reference }: ParsedCommand,
  hasCommand: boolean,
): string[] {
  const own = options.flatMap(({ name, value }) =>
    value ? (name.startsWith("--") ? [`${name}=${value.text}`] : [name, value.text]) : [name],
  );
  const spec = hasCommand ? [] : [source.kind === "npm" ? "--package" : "--from", reference.text];
  if (source.kind === "npm") return ["npx", "--yes", ...own, ...spec, "--ignore-scripts", "--call", "exit"];
  // Without -S, Python would run the package's .pth files.
  return [
    ...(launcher === "uv" ? ["uv", "tool", "run"] : ["uvx"]),
    ...own,
    ...spec,
    "--no-build",
    "python",
    "-S",
    "-c",
    "",
  ];
}

/** Undefined for anything but a registry package under npx or uvx. */
export function readPackageLaunch(argv: string[]): PackageLaunch | undefined {
  const parsed = parseCommand(argv);
  if (!parsed || parsed.scripted || !["npx", "npm", "uvx", "uv"].includes(parsed.launcher ?? ""))
    return undefined;
  // A wrapper such as `dotenv` gives the server its settings, so the launch must run as it is written.
  if (parsed.wrapperTools.length > 0) return undefined;
  const { source, reference, serverArguments, assignments } = parsed;
  if (source.kind !== "npm" && source.kind !== "pypi") return undefined;
  const end = serverArguments[0]?.position ?? argv.length;
  const last = argv.findLastIndex((word, position) => position < end && word !== "--");
  const command = last === reference.position ? undefined : argv[last];
  const assigned = Object.fromEntries(assignments.map(({ text }) => splitAssignment(text)));
  return {
    fetch(env, cwd) {
      const [launcher = "", ...args] = fetchCommand(parsed, command !== undefined);
      const program =
        /[\\/]/.test(argv[0] ?? "") && launcher === parsed.launcher && argv[0]?.endsWith(launcher)
          ? argv[0]
          : launcher;
      const run = spawn.sync(program, args, {
        env: { ...env, ...assigned },
        cwd,
        timeout: FETCH_MS,
        encoding: "utf8",
        stdio: ["ignore", "ignore", "pipe"],
      });
      if (run.status === 0) return;
      throw new GuardError(
        `${launcher} could not fetch ${source.name}: ${redactText(run.error?.message ?? run.stderr)
          .trim()
          .slice(-500)}`,
        "Run the server's command once in a terminal, so that it is in the launcher's cache.",
      );
    },
    installed: (path) => ({
      argv: [
        source.kind === "npm"
          ? npmProgram(path, command)
          : pythonProgram(path, command ?? reference.text.replace(/[^\w.-].*/, "")),
        ...serverArguments.map(({ text }) => text),
      ],
      env: assigned,
    }),
  };
}
