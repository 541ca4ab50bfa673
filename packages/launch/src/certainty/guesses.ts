// What the words of a command may name, where Ambit cannot follow the command itself.
import { identifyServer, type PlacedLaunch, parseCommand } from "../identity/identify.ts";
import { launcherName, startsCommand } from "../identity/launchers.ts";
import { imageSource, localSource, npmSource, pypiSource, type Source } from "../identity/sources.ts";
import { oneOf } from "../identity/words.ts";
import { codeServedAt } from "./served-code.ts";

export interface PossibleServer {
  key: string;
  /** Absent when it is not known. An image's is its digest where it has one, since that decides what runs. */
  version?: string;
}

type Reader = (text: string) => Source;

const isNpmLauncher = oneOf("npx pnpx pnx cnpx tnpx bunx npm pnpm yarn bun deno dx");
const isPythonLauncher = oneOf("uvx uv pipx pip pip3 poetry python");
const isEngine = oneOf("docker podman nerdctl");

const MAX_COMMANDS = 32;

export function possible({
  kind,
  name,
  version,
  imageDigest,
}: Pick<Source, "kind" | "name" | "version" | "imageDigest">): PossibleServer {
  return { key: `${kind}:${name}`, version: imageDigest ?? (version?.includes("$") ? undefined : version) };
}

export function servedAt(address: string): PossibleServer[] {
  const key = codeServedAt(address);
  return key === undefined ? [] : [{ key }];
}

export function fetchesPackages(word: string): boolean {
  const program = launcherName(word);
  return isNpmLauncher(program) || isPythonLauncher(program) || isEngine(program);
}

export function identified(launch: PlacedLaunch): PossibleServer[] {
  const identity = identifyServer(launch);
  const source = launch.command && parseCommand(launch.command)?.source;
  // An own script also answers to its path, and a bridge to its package.
  const isOther = source && (source.kind !== identity.kind || source.name !== identity.name);
  const found = (isOther ? [identity, source] : [identity]).map(possible);
  // As in `uv --directory FOLDER run COMMAND`.
  return source?.task ? [...found, { key: `local:${source.task.command}` }] : found;
}

/** Words that say what kind of thing they name, as those of mise, ToolHive and Podman do. */
const LABELS: [label: RegExp, read: Reader][] = [
  [/^(?:npm:|npx:\/\/)/, npmSource],
  [/^(?:pipx:|uvx:\/\/)/, pypiSource],
  [/^(?:docker:\/\/|--image=)/, imageSource],
];

/** What one word may name, to the launchers that came before it. */
function namedBy(
  word: string,
  previous: string,
  next: string | undefined,
  readers: Set<Reader>,
): PossibleServer[] {
  const value = word.replace(/^(?:--[\w-]+=|-[pwm]=?(?=[@\w]))/, "");
  const isList = word.startsWith("--with=") || previous === "--with" || previous === "-w";
  // `NAME@ADDRESS` names a package and where to get it.
  const values = value.split(isList ? "," : /@(?=git\+|github:|https?:)/, MAX_COMMANDS);
  // With a slash further on, it is the name of a package or an image, and no file's.
  const mayBeFile =
    /^(?:[./~$%]|[A-Za-z]:[\\/]|[\w.-]+$)|node_modules/.test(value) &&
    (value !== "mcp" || startsCommand(value, next));
  const servers = [...readers, ...(mayBeFile ? [localSource] : [])].flatMap((read) =>
    values.map((each) => possible(read(each))),
  );
  for (const [label, read] of LABELS)
    if (label.test(word)) servers.push(possible(read(word.replace(label, ""))));
  if (previous === "-m") servers.push({ key: `local:python -m ${word}` });
  // `curl` or `git` may fetch it too, at a version that is not known.
  const hasRef = servers.some(({ key, version }) => key.startsWith("git:") && version !== undefined);
  return hasRef ? servers : [...servers, ...values.flatMap(servedAt)];
}

/** Every word is tried as whatever the launchers before it can fetch, and as the start of a command. */
export function guessed(
  words: readonly string[],
  project: string | undefined,
  readers = new Set<Reader>(),
): PossibleServer[] {
  let commands = 0;
  return words.flatMap((word, index) => {
    const sources = namedBy(word, words[index - 1] ?? "", words[index + 1], readers);
    const program = launcherName(word);
    if (isNpmLauncher(program)) readers.add(npmSource);
    if (isPythonLauncher(program)) readers.add(pypiSource);
    if (isEngine(program)) readers.add(imageSource);
    const isCommand = startsCommand(word, words[index + 1]) && ++commands <= MAX_COMMANDS;
    return isCommand ? [...sources, ...identified({ command: words.slice(index), project })] : sources;
  });
}
