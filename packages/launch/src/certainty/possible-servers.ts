import {
  guardedCommand,
  identifyServer,
  isSmithery,
  type ParsedCommand,
  type PlacedLaunch,
  parseCommand,
  smitheryAddress,
  splitKey,
} from "../identity/identify.ts";
import { isLauncher, launcherName } from "../identity/launchers.ts";
import { rememberLast } from "../identity/remember-last.ts";
import { splitScript } from "../identity/shell-script.ts";
import {
  imageSource,
  localSource,
  npmSource,
  pypiName,
  pypiSource,
  type Source,
  urlSource,
} from "../identity/sources.ts";
import { oneOf, programName } from "../identity/words.ts";
import { doubtAbout } from "./doubts.ts";
import { codeServedAt } from "./served-code.ts";

export interface PossibleServer {
  key: string;
  /** Absent when it is not known. An image's is its digest where it has one, since that decides what runs. */
  version?: string;
}

type Reader = (text: string) => Source;

const isNpmLauncher = oneOf("npx pnpx bunx npm pnpm yarn bun deno");
const isPythonLauncher = oneOf("uvx uv pipx pip pip3 poetry python");
const isEngine = oneOf("docker podman nerdctl");
const isRunningSubcommand = oneOf("run exec dlx x");
const SCRIPT_SIGN = /[\s;&|'"`(]/;

const MAX_DEPTH = 4;
const MAX_COMMANDS = 32;
/** Far more than any real launch has. Past them, only the launch's main server is known. */
const MAX_WORDS = 1000;
const MAX_SCRIPT_CHARACTERS = 64 * 1024;

function possible({
  kind,
  name,
  version,
  imageDigest,
}: Pick<Source, "kind" | "name" | "version" | "imageDigest">): PossibleServer {
  return { key: `${kind}:${name}`, version: imageDigest ?? version };
}

/** The words of a command, with those of each script in it, and with each variable as its fallback. */
function wordsIn(texts: readonly string[], depth = 0): readonly string[] {
  if (!texts.some((text) => SCRIPT_SIGN.test(text) || text.includes(":-"))) return texts;
  return texts.flatMap((written) => {
    const text = written.replace(/\$\{\w+:-([^${}]*)\}/g, "$1");
    if (depth === MAX_DEPTH || !SCRIPT_SIGN.test(text)) return [text];
    const script = text.replace(/[()`]/g, " ; ");
    const words = splitScript(script, /\\[\w.]/.test(text) ? "windows" : "posix").flat(2);
    return [
      text,
      ...wordsIn(
        words.filter((word) => word !== text),
        depth + 1,
      ),
    ];
  });
}

/** The package or repository that an archive, a file in a package, or an installed copy is of. */
const CONTAINED: [kind: string, pattern: RegExp][] = [
  ["npm", /^npm:https?:\/\/[^/]+\/((?:@[^/]+\/)?[^/]+)\/-\//],
  ["npm", /^npm:(@[^/]+\/[^/]+|[^@/:]+)\//],
  ["npm", /^local:.*?node_modules\/((?:@[^/]+\/)?[^/.][^/]*)/],
  ["npm", /^(?:npm|local):(?:.*\/)?([\w.-]{1,214}?)-\d[\w.-]{0,64}\.tgz$/],
  ["pypi", /^(?:pypi|local):(?:.*\/)?([\w.-]{1,214}?)-\d[\w.+-]{0,128}\.(?:whl|tar\.gz)$/],
  ["pypi", /^local:.*site-packages\/(\w+)/],
  ["git", /^git:(github\.com\/[\w.-]+\/[\w.-]+)\//],
  ["git", /^local:go run ([\w.-]+\/[\w.-]+\/[\w.-]+)/],
];

function servedAt(address: string): PossibleServer[] {
  const key = codeServedAt(address);
  return key === undefined ? [] : [{ key }];
}

function packagesBehind({ key }: PossibleServer): PossibleServer[] {
  const containers: PossibleServer[] = [];
  for (const [kind, pattern] of CONTAINED) {
    const name = pattern.exec(key)?.[1];
    if (name) containers.push({ key: `${kind}:${kind === "pypi" ? pypiName(name) : name}` });
  }
  const { kind, name } = splitKey(key);
  if (kind !== "url") containers.push(...servedAt(name));
  if (kind !== "local" || containers.length > 0) return containers;
  // Installing a package puts a program of its name on the disk, and for Python a module.
  const program = /^python -m (\w+)/.exec(name)?.[1] ?? programName(name);
  return [{ key: `local:${program}` }, { key: `npm:${program}` }, { key: `pypi:${pypiName(program)}` }];
}

/** As it is written, and as a client sends it: with no dot segments, backslashes or needless escapes. */
function serversAt(address: string): PossibleServer[] {
  const sent = URL.canParse(address) ? new URL(address).href : address;
  const unescaped = sent.replace(/%([2-7][0-9a-f])/gi, (_escape, hex: string) =>
    String.fromCharCode(Number.parseInt(hex, 16)),
  );
  return [...new Set([address, unescaped])].map((url) => possible(urlSource(url)));
}

function fetchesPackages(word: string): boolean {
  const program = launcherName(word);
  return isNpmLauncher(program) || isPythonLauncher(program) || isEngine(program);
}

function identified(launch: PlacedLaunch): PossibleServer[] {
  const identity = identifyServer(launch);
  const source = launch.command && parseCommand(launch.command)?.source;
  // An own script also answers to its path, and a bridge to its package.
  const isOther = source && (source.kind !== identity.kind || source.name !== identity.name);
  return (isOther ? [identity, source] : [identity]).map(possible);
}

/** A program that Ambit does not know, such as `npx-for-claude` or `finch run`. */
function mayBeLauncher({ launcher, source, serverArguments }: ParsedCommand): boolean {
  if (launcher !== undefined) return false;
  const isNamedAfterOne = programName(source.name).split(/[-_.]/).some(fetchesPackages);
  return isNamedAfterOne || isRunningSubcommand(serverArguments[0]?.text ?? "");
}

/** Every word is tried as whatever the launchers before it can fetch, and as the start of a command. */
function guessed(
  words: readonly string[],
  project: string | undefined,
  readers = new Set<Reader>(),
): PossibleServer[] {
  let commands = 0;
  return words.flatMap((word, index) => {
    const value = word.replace(/^(?:--[\w-]+=|-[pwm]=?(?=[@\w])|(?:npx|uvx):\/\/)/, "");
    const isList = word.startsWith("--with=") || words[index - 1] === "--with";
    const values = isList ? value.split(",", MAX_COMMANDS) : [value];
    // With a slash further on, it is the name of a package or an image, and no file's.
    const mayBeFile = /^(?:[./~$%]|[A-Za-z]:[\\/]|[\w.-]+$)|node_modules/.test(value);
    const sources = [...readers, ...(mayBeFile ? [localSource] : [])].flatMap((read) =>
      values.map((each) => possible(read(each))),
    );
    // `curl` or `git` may fetch it too.
    sources.push(...servedAt(value));
    const program = launcherName(word);
    if (isNpmLauncher(program)) readers.add(npmSource);
    if (isPythonLauncher(program)) readers.add(pypiSource);
    if (isEngine(program)) readers.add(imageSource);
    const isCommand = isLauncher(word) && ++commands <= MAX_COMMANDS;
    return isCommand ? [...sources, ...identified({ command: words.slice(index), project })] : sources;
  });
}

/**
 * Every server that a launch might run or reach. For one that Ambit is sure of, that is its server, its bridge, and the
 * addresses and commands in its arguments. In any other, whatever is named anywhere counts.
 */
export function possibleServers(launch: PlacedLaunch): readonly PossibleServer[] {
  const command = guardedCommand(launch) ?? launch.command;
  return command
    ? serversOfCommand(command, launch.project)
    : serversAt(wordsIn([launch.url ?? ""])[0] ?? "");
}

const serversOfCommand = rememberLast(findServers);

function findServers(command: string[], project?: string): PossibleServer[] {
  let characters = 0;
  const words = wordsIn(
    command.filter(({ length }) => (characters += length) <= MAX_SCRIPT_CHARACTERS),
  ).slice(0, MAX_WORDS);
  const found = identified({ command, project });
  // An unknown program may be a wrapper, and so may a subcommand that Ambit cannot follow, such as `pnpm exec`.
  const parsed = parseCommand(command);
  const { launcher, source, reference } = parsed ?? {};
  const mayWrap =
    launcher === undefined ? words.slice(1).some(isLauncher) : source?.name.startsWith(`${launcher} `);
  if (parsed && mayBeLauncher(parsed))
    found.push(...guessed(words, project, new Set([npmSource, pypiSource, imageSource])));
  else if (mayWrap || doubtAbout(command, project) !== undefined) found.push(...guessed(words, project));
  else {
    // Any server may be a logger or a proxy that starts the command in its arguments.
    const own = words.slice(words.indexOf(reference?.text ?? "") + 1);
    const start = own.findIndex(fetchesPackages);
    if (start >= 0) found.push(...guessed(own.slice(start), project));
  }
  const addresses = words.flatMap((word) => /(?:https?|wss?):\/\/[^\s"']+/i.exec(word)?.[0] ?? []);
  // With options before it, any word may be the name of the server that Smithery's program runs.
  if (found.some(({ key }) => isSmithery(splitKey(key).name)) && !parsed?.hosted)
    addresses.push(...words.map(smitheryAddress));
  return [...found, ...found.flatMap(packagesBehind), ...addresses.flatMap(serversAt)];
}
