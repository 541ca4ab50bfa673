import {
  guardedCommand,
  isSmithery,
  type ParsedCommand,
  type PlacedLaunch,
  parseCommand,
  smitheryAddress,
  splitKey,
} from "../identity/identify.ts";
import { startsCommand } from "../identity/launchers.ts";
import { rememberLast } from "../identity/remember-last.ts";
import { splitScript } from "../identity/shell-script.ts";
import { imageSource, npmSource, pypiName, pypiSource, urlSource } from "../identity/sources.ts";
import { programName, textsOf } from "../identity/words.ts";
import { doubtAbout } from "./doubts.ts";
import { fetchesPackages, guessed, identified, type PossibleServer, possible, servedAt } from "./guesses.ts";
import { isRunningSubcommand, isWrapper } from "./other-wrappers.ts";
import { pythonApps } from "./python-apps.ts";
import { unexplainedWords } from "./unexplained-words.ts";

const ADDRESSES = /(?:https?|wss?):\/\/(?:(?!,https?:)[^\s"'])+/gi;
const SCRIPT_SIGN = /[\s;&|'"`(]/;
/** The start of `--stdio=npx -y NAME`. */
const OPTION_WITH_SCRIPT = /^--[\w-]+=(?=\S+\s)/;

const MAX_DEPTH = 4;
/** Far more than any real launch has. Past them, only the launch's main server is known. */
const MAX_WORDS = 1000;
const MAX_SCRIPT_CHARACTERS = 64 * 1024;

/** The words of a command, with those of each script in it, and with each variable as its fallback. */
function wordsIn(texts: readonly string[], depth = 0): readonly string[] {
  if (!texts.some((text) => SCRIPT_SIGN.test(text) || text.includes(":-"))) return texts;
  return texts.flatMap((written) => {
    const text = written.replace(/\$\{\w+:-([^${}]*)\}/g, "$1");
    if (depth === MAX_DEPTH || !SCRIPT_SIGN.test(text)) return [text];
    const script = text.replace(/\$\(p?npm root[^()]{0,16}\)/g, "/node_modules").replace(/[()`]/g, " ; ");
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

function readableWords(texts: readonly string[]): readonly string[] {
  let characters = 0;
  const readable = texts.filter(({ length }) => (characters += length) <= MAX_SCRIPT_CHARACTERS);
  return wordsIn(readable).slice(0, MAX_WORDS);
}

/** The package or repository that an archive, a file in a package, or an installed copy is of. */
const CONTAINED: [kind: string, pattern: RegExp][] = [
  ["npm", /^npm:https?:\/\/.+?\/((?:@[^/]+\/)?[^/]+)\/-\//],
  ["npm", /^npm:(@[^/]+\/[^/]+|[^@/:]+)\//],
  ["npm", /^local:.*?node_modules\/((?:@[^/]+\/)?[^/.][^/]*)/],
  ["npm", /^(?:npm|local):(?:.*\/)?([\w.-]{1,214}?)-\d[\w.-]{0,64}\.tgz$/],
  ["pypi", /^(?:pypi|local):(?:.*\/)?([\w.-]{1,214}?)-\d[\w.+-]{0,128}\.(?:whl|tar\.gz)$/],
  ["pypi", /^local:.*site-packages\/(\w+)/],
  ["image", /^image:\$[^/]+\/(.+)/],
  ["git", /^git:(github\.com\/[\w.-]+\/[\w.-]+)\//],
  ["git", /^local:go run ([\w.-]+\/[\w.-]+\/[\w.-]+)/],
];

function packagesBehind({ key }: PossibleServer): PossibleServer[] {
  const { kind, name } = splitKey(key);
  const containers: PossibleServer[] = [];
  for (const [registry, pattern] of CONTAINED) {
    const outer = pattern.exec(key)?.[1];
    if (outer) containers.push({ key: `${registry}:${registry === "pypi" ? pypiName(outer) : outer}` });
  }
  if (kind !== "url" && kind !== "git") containers.push(...servedAt(name));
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
  // Many proxies take two slashes for one.
  return [...new Set([address, unescaped, unescaped.replace(/(?<!:)\/{2,}/g, "/")])].map((url) =>
    possible(urlSource(url)),
  );
}

/** Each client and shell has its own name for the home, and people double the backslashes of a Windows path. */
function withUsualPath(word: string): string {
  return word
    .replace(/^(?:\$\{(?:userHome|env:(?:HOME|USERPROFILE))\}|\{env:HOME\}|%USERPROFILE%)/i, "${HOME}")
    .replaceAll("\\\\", "\\");
}

/** A program that Ambit does not follow, such as `npx-for-claude`, `node npx-cli.js`, `${NPX}` or `finch run`. */
function mayBeLauncher({ launcher, source, serverArguments }: ParsedCommand): boolean {
  if (launcher !== undefined)
    return (
      source.programPath !== undefined && fetchesPackages(source.programPath.replace(/(?:-cli)?\.c?js$/, ""))
    );
  const program = programName(source.name).replace(/\.py$/, "");
  const isNamedAfterOne = program.split(/[-_.]/).some(fetchesPackages);
  return isNamedAfterOne || program.startsWith("$") || isRunningSubcommand(serverArguments[0]?.text ?? "");
}

/**
 * Every server that a launch might run or reach. For one that Ambit is sure of, that is its server, its bridge, and the
 * addresses and commands in its arguments. In any other, each word that it cannot explain counts too.
 */
export function possibleServers(launch: PlacedLaunch): readonly PossibleServer[] {
  const command = guardedCommand(launch) ?? launch.command;
  return command
    ? serversOfCommand(command, launch.project)
    : serversAt(wordsIn([launch.url ?? ""])[0] ?? "");
}

const serversOfCommand = rememberLast(findServers);

/** Any server may be a logger or a proxy that starts a command in its arguments. */
function startedBy(
  command: string[],
  { serverArguments }: ParsedCommand,
  project: string | undefined,
): PossibleServer[] {
  const [first] = serverArguments;
  if (!first) return [];
  const words = readableWords(textsOf(serverArguments).map((text) => text.replace(OPTION_WITH_SCRIPT, "")));
  const start = words.findIndex(
    (word, index) => startsCommand(word, words[index + 1]) || fetchesPackages(word),
  );
  if (start >= 0) return guessed(words.slice(start), project);
  // A `--` that comes first is not among the server's arguments.
  const program = words.find((_word, index) => (words[index - 1] ?? command[first.position - 1]) === "--");
  return program ? guessed([program], project) : [];
}

/** Those beside the server that the command most likely is. */
function otherServers(
  command: string[],
  parsed: ParsedCommand,
  words: readonly string[],
  project: string | undefined,
): PossibleServer[] {
  const { launcher, source } = parsed;
  if (mayBeLauncher(parsed)) return guessed(words, project, new Set([npmSource, pypiSource, imageSource]));
  // An unknown program may be a wrapper, and so may a subcommand that Ambit cannot follow, such as `pnpm exec`.
  const mayWrap =
    launcher === undefined
      ? words.some((word, index) => index > 0 && startsCommand(word, words[index + 1]))
      : source.name.startsWith(`${launcher} `);
  if (mayWrap || isWrapper(parsed)) return guessed(words, project);
  if (doubtAbout(command, project) === undefined) return startedBy(command, parsed, project);
  const unexplained = unexplainedWords(command, parsed);
  return unexplained
    ? [...guessed(readableWords(unexplained), project), ...startedBy(command, parsed, project)]
    : guessed(words, project);
}

function findServers(command: string[], project?: string): PossibleServer[] {
  const words = readableWords(command);
  const found = identified({ command, project });
  const parsed = parseCommand(command);
  if (parsed?.source.kind === "local" && command.some((word) => withUsualPath(word) !== word))
    found.push(...identified({ command: command.map(withUsualPath), project }));
  if (parsed) found.push(...otherServers(command, parsed, words, project), ...pythonApps(words, project));
  const addresses = [...(words.join(" ").match(ADDRESSES) ?? [])];
  // With options before it, any word may be the name of the server that Smithery's program runs.
  if (found.some(({ key }) => isSmithery(splitKey(key).name)) && !parsed?.hosted)
    addresses.push(...words.map(smitheryAddress));
  return found.concat(...found.map(packagesBehind), addresses.flatMap(serversAt));
}
