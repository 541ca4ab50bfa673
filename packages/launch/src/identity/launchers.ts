import {
  flakeSource,
  imageSource,
  isWebAddress,
  localSource,
  npmSource,
  pypiSource,
  registrySource,
  type Source,
  urlSource,
} from "./sources.ts";
import { type Option, oneOf, optionValues, programName, readOptions, textsOf, type Word } from "./words.ts";
import { posixShells } from "./wrappers.ts";

/** What a launcher makes of its arguments. */
export interface Target {
  source: Source;
  launcher?: string;
  /** The word that names the source. */
  reference: Word;
  /** The launcher's own options. */
  options: Option[];
  serverArguments: Word[];
}

type Launcher = (rest: Word[], directory: string | undefined) => Target | undefined;

const MAX_NESTING = 512;

const isNpmOption =
  oneOf(`-p --package -c --call --registry --cache --prefix --userconfig --globalconfig --loglevel
  --node-options --script-shell -w --workspace -C --dir --cwd --filter --allow-build`);
const isUvOption =
  oneOf(`--from --spec --with -w --with-editable --with-requirements --python -p --index --index-url -i
  --default-index --extra-index-url --find-links -f --directory --project --env-file --cache-dir --config-file
  --constraints -c --overrides --extra --group --package --prerelease --resolution --index-strategy --exclude-newer
  --refresh-package --reinstall-package --upgrade-package -P --link-mode --color --python-preference --pip-args
  --keyring-provider --allow-insecure-host`);
const isEngineOption = oneOf("-H --host -c --context --config -l --log-level --connection --url");
const isContainerSwitch =
  oneOf(`--rm --interactive --tty --detach --init --privileged --read-only --publish-all --quiet
  --no-healthcheck --oom-kill-disable --sig-proxy --disable-content-trust --use-api-socket --replace --env-host
  --no-hosts --rmi --tls-verify --http-proxy --read-only-tmpfs`);
const isScriptRunner = oneOf("tsx ts-node vite-node");

function isContainerOption(name: string): boolean {
  return name.startsWith("--") ? !isContainerSwitch(name) : !/^-[itdPq]+$/.test(name);
}

function packageRunner(
  takesValue: (name: string) => boolean,
  packageOptions: string[],
  sourceOf: (spec: string) => Source,
): Launcher {
  return (rest, directory) => {
    const { options, operands } = readOptions(rest, takesValue);
    const [command, ...others] = operands;
    const packages = optionValues(options, ...packageOptions);
    const reference = packages[0] ?? command;
    if (!reference) return undefined;
    const source = sourceOf(reference.text);
    const script = isScriptRunner(source.name) ? node(others, directory) : undefined;
    if (script) return { ...script, options: [...options, ...script.options] };
    source.pinned &&= packages.every((word) => sourceOf(word.text).pinned);
    source.pinned ||= options.some(({ name }) => name === "--no-install" || name === "--offline");
    return {
      source,
      reference,
      options,
      serverArguments: others[0]?.text === "--" ? others.slice(1) : others,
    };
  };
}

function runContainer(rest: Word[]): Target | undefined {
  const { options, operands } = readOptions(rest, isContainerOption);
  const [reference, ...serverArguments] = operands;
  return reference && { source: imageSource(reference.text), reference, options, serverArguments };
}

/** A program that has no file of its own, such as a Python module, is known by how it is asked for. */
function namedSource(name: string): Source {
  return { kind: "local", name, pinned: true };
}

function scriptSource(text: string, directory: string | undefined): Source {
  if (text.startsWith("npm:")) return npmSource(text);
  if (text.startsWith("jsr:")) return registrySource("deno run", text);
  return isWebAddress(text) ? { ...urlSource(text), pinned: false } : localSource(text, directory);
}

function interpreter(valuedOptions: string): Launcher {
  const takesValue = oneOf(valuedOptions);
  return (rest, directory) => {
    const { options, operands } = readOptions(rest, takesValue);
    const [inline] = optionValues(options, "-e", "--eval", "-c");
    if (inline) return undefined;
    const [file] = optionValues(options, "-jar", "-File", "-file", "--project");
    const [reference, ...serverArguments] = file ? [file, ...operands] : operands;
    if (!reference) return undefined;
    const source = scriptSource(reference.text, optionValues(options, "--cwd")[0]?.text ?? directory);
    return { source, reference, options, serverArguments };
  };
}

const node = interpreter(
  "-e --eval -r --require --import --loader --experimental-loader --env-file --conditions -C --cwd --config --preload",
);
const pythonScript = interpreter("-c -W -X");
const plainScript = interpreter("-e");

/** Python's short options may share a dash. The first that takes a value has the rest of the word, or else the next word. */
const PYTHON_VALUED_OPTION = /^-[a-zA-Z]*?([cmWX])(.*)$/s;

function python(rest: Word[], directory: string | undefined): Target | undefined {
  const asScript = pythonScript(rest, directory);
  for (let index = 0, word = rest[0]; word?.text.startsWith("-"); word = rest[++index]) {
    const [, letter, attached] = PYTHON_VALUED_OPTION.exec(word.text) ?? [];
    if (letter === "c") return undefined;
    const reference = attached ? { ...word, text: attached } : letter && rest[++index];
    if (letter !== "m" || !reference) continue;
    const wasTakenForScript =
      word.text !== "-m" || rest.slice(0, index).some(({ text }) => !text.startsWith("-"));
    const formerName = wasTakenForScript
      ? (asScript?.source.name ?? ["python", ...textsOf(rest)].join(" "))
      : undefined;
    const source = { ...namedSource(`python -m ${reference.text}`), formerName };
    return { source, reference, options: [], serverArguments: rest.slice(index + 1) };
  }
  return asScript;
}

function uvRun(rest: Word[], outer: string | undefined): Target | undefined {
  const { options, operands } = readOptions(rest, isUvOption);
  const [first] = operands;
  if (!first || operands.length > MAX_NESTING) return undefined;
  const directory = optionValues(options, "--directory", "--project")[0]?.text ?? outer;
  const isModule = options.some(({ name }) => name === "-m" || name === "--module");
  const target = isModule
    ? python([{ ...first, text: "-m" }, ...operands], directory)
    : findTarget(operands, directory);
  if (!target) return undefined;
  // `uv run --with x x` runs the package's own command.
  const fetched = optionValues(options, "--with", "-w").find(
    ({ text }) => pypiSource(text).name === first.text,
  );
  if (fetched && !target.launcher)
    return { ...target, source: pypiSource(fetched.text), reference: fetched, options };
  const { kind, name, programPath } = target.source;
  const isProjectCommand = kind === "local" && (!programPath || !(target.launcher || /[\\/.]/.test(name)));
  const task = { command: name, folder: directory };
  const named = directory === undefined ? target.source : namedSource(`${directory} (${name})`);
  const source = isProjectCommand ? { ...named, task } : target.source;
  return { ...target, source, options: [...options, ...target.options] };
}

/** Options may come before the subcommand, as in `uv --directory x run y`. */
function subcommands(takesValue: (name: string) => boolean, table: Record<string, Launcher>): Launcher {
  const byName = new Map(Object.entries(table));
  return (rest, outer) => {
    const { options, operands } = readOptions(rest, takesValue);
    const [subcommand, ...others] = operands;
    const launcher = byName.get(subcommand?.text ?? "");
    // npm and pnpm take `--package` on either side of the subcommand.
    const before = rest.slice(0, rest.length - operands.length);
    if (launcher === npx) return npx([...before, ...others], outer);
    const target = launcher?.(others, optionValues(options, "--directory", "--project")[0]?.text ?? outer);
    return target && { ...target, options: [...options, ...target.options] };
  };
}

const npx = packageRunner(isNpmOption, ["-p", "--package"], npmSource);
const uvx = packageRunner(isUvOption, ["--from", "--spec"], pypiSource);
const container = subcommands(isEngineOption, {
  run: runContainer,
  container: subcommands(isEngineOption, { run: runContainer }),
});
const bun = subcommands(isNpmOption, { x: npx, run: node });
const runsScript = subcommands(() => false, { run: plainScript });
const deno = subcommands(() => false, { run: node });
const dotnet = subcommands(() => false, { run: interpreter("--project") });

const dnx = packageRunner(oneOf("--source --add-source --configfile -v --verbosity"), [], (spec) =>
  registrySource("dnx", spec),
);
const goModule = packageRunner(
  () => false,
  [],
  (spec) => registrySource("go run", spec),
);
const go = subcommands(() => false, {
  run: (rest, directory) => (/^\w[^@]*@/.test(rest[0]?.text ?? "") ? goModule : plainScript)(rest, directory),
});

/** Only `nix run FLAKE [-- ARGUMENTS]`: Nix's options can replace the flake's inputs. */
function nix([subcommand, reference, separator, ...serverArguments]: Word[]): Target | undefined {
  if (subcommand?.text !== "run" || !reference || (separator && separator.text !== "--")) return undefined;
  const source = flakeSource(reference.text);
  return source && { source, reference, options: [], serverArguments };
}

/** `curl URL | sh` runs whatever that address serves. */
function download(rest: Word[]): Target | undefined {
  const reference = rest.find(({ text }) => isWebAddress(text));
  return (
    reference && {
      source: scriptSource(reference.text, undefined),
      reference,
      options: [],
      serverArguments: [],
    }
  );
}

const launchers = new Map<string, Launcher>([
  ["npx", npx],
  ["pnpx", npx],
  ["bunx", npx],
  ["npm", subcommands(isNpmOption, { exec: npx, x: npx })],
  ["pnpm", subcommands(isNpmOption, { dlx: npx })],
  ["yarn", subcommands(isNpmOption, { dlx: npx })],
  ["bun", (rest, directory) => bun(rest, directory) ?? node(rest, directory)],
  ["uvx", uvx],
  ["uv", subcommands(isUvOption, { run: uvRun, tool: subcommands(isUvOption, { run: uvx }) })],
  ["pipx", subcommands(isUvOption, { run: uvx })],
  ["poetry", subcommands(isUvOption, { run: uvRun })],
  ["docker", container],
  ["podman", container],
  ["nerdctl", container],
  ["node", node],
  ["tsx", node],
  ["ts-node", node],
  ["deno", deno],
  ["python", python],
  ["mcp", runsScript],
  ["fastmcp", runsScript],
  ["go", go],
  ["dnx", dnx],
  ["nix", nix],
  ["curl", download],
  ["wget", download],
  ["dotnet", (rest, directory) => (rest[0]?.text === "run" ? dotnet : plainScript)(rest, directory)],
  ["java", interpreter("-jar -cp -classpath")],
  ["powershell", interpreter("-File -file -ExecutionPolicy")],
  ["pwsh", interpreter("-File -file -ExecutionPolicy")],
  ...["ruby", "php", "perl"].map((name) => [name, plainScript] as const),
  ...posixShells.map((name) => [name, interpreter("-c -o")] as const),
]);

/** Programs whose first operands say what runs, though Ambit cannot follow them to a file. */
const isTaskRunner = oneOf("cargo make just mvn gradle ssh kubectl conda jbang");
/** Those of them, and of the launchers, that take what they run from the project that they are started in. */
const runsProject = oneOf("npm pnpm yarn cargo make just mvn gradle dotnet");
const MAX_NAME_LENGTH = 200;

export function launcherName(path: string): string {
  return programName(path).replace(/^(?:python[\d.]*w?|py)$/, "python");
}

export function isLauncher(path: string): boolean {
  return launchers.has(launcherName(path));
}

/** For a word among arguments. There `mcp` is mostly a subcommand or the end of a name, and seldom Python's program. */
export function startsCommand(word: string, next: string | undefined): boolean {
  const name = launcherName(word);
  return name === "mcp" ? next === "run" : launchers.has(name);
}

export function findTarget(words: Word[], directory: string | undefined): Target | undefined {
  const [reference, ...rest] = words;
  if (!reference) return undefined;
  const program = launcherName(reference.text);
  const launcher = launchers.get(program);
  const target = launcher?.(rest, directory);
  if (target) {
    target.launcher = program;
    return target;
  }
  if (launcher || isTaskRunner(program)) {
    // Half of an emoji cannot be stored, so the cut takes all of it.
    const command = [program, ...textsOf(rest)]
      .join(" ")
      .slice(0, MAX_NAME_LENGTH)
      .replace(/\p{Cs}$/u, "");
    const task = runsProject(program) ? { command, folder: directory } : undefined;
    const source = { ...namedSource(command), task };
    return {
      source,
      launcher: program,
      reference: rest.at(-1) ?? reference,
      options: [],
      serverArguments: [],
    };
  }
  const isFile = /[\\/]|\.py$/.test(reference.text);
  const source = isFile
    ? localSource(reference.text, directory)
    : namedSource(reference.text.replace(/\.(?:exe|cmd)$/i, ""));
  const onPath = isFile || directory !== undefined ? {} : { programPath: reference.text };
  return { source: { ...source, ...onPath }, reference, options: [], serverArguments: rest };
}
