import { type Launch, type ServerKind, serverKinds } from "@ambit/schema";
import { findTarget, type Target } from "./launchers.ts";
import { overridesLaunch, splitAssignment } from "./overrides.ts";
import { ownScriptName } from "./own-scripts.ts";
import { rememberLast } from "./remember-last.ts";
import { isWebAddress, type Source, urlSource } from "./sources.ts";
import { oneOf, optionValues, textsOf, type Word } from "./words.ts";
import { commandBehind } from "./wrapper-tools.ts";
import { MAX_WRAPPERS, type Unwrapped, unwrap } from "./wrappers.ts";

export interface ServerIdentity {
  /** Equal for every launch of one server, such as `npm:@scope/x`. */
  key: string;
  /** The key that Ambit 0.1 gave it, where that was another. Needs and pins may be stored under it. */
  formerKey?: string;
  kind: ServerKind;
  name: string;
  launcher?: string;
  /** An exact version, a git ref or an image's tag. */
  version?: string;
  /** What a package is asked for by, when that is neither an exact version nor the latest: `^1.2` or `next`. */
  range?: string;
  /** False when starting it can fetch other code than last time. */
  pinned: boolean;
  imageDigest?: string;
  /** The local script or binary, as written: it may be relative, or a name on `PATH`. */
  programPath?: string;
  serverArguments: string[];
  /** For a URL reached through a program such as `mcp-remote`: that program. */
  bridge?: ServerIdentity;
}

/** A launch, with the project that its config is for. A relative path names another file in each project. */
export type PlacedLaunch = Launch & { project?: string };

export interface ParsedCommand extends Target {
  /** The `NAME=value` words that the command itself puts in the server's environment. */
  assignments: Word[];
  scripted: boolean;
  /** Something else, such as a shell or `env`, starts its launcher. */
  isWrapped: boolean;
  /** The programs and packages, such as `dotenv`, that stand before it, outermost first. */
  wrapperTools: Target[];
  /** The URL that a bridge connects to. */
  remote?: Word;
  /** The name of the server that Smithery's program runs. */
  hosted?: Word;
  /** Where the words that ask for it begin. */
  hostedFrom?: number;
}

const isBridge = oneOf("mcp-remote mcp-proxy supergateway mcp-proxy-for-aws");
/** Packages whose arguments name another program to run. */
const runsArguments = oneOf("dotenv-cli @dotenvx/dotenvx cross-env env-cmd envmcp @smithery/cli smithery");
export const isSmithery = oneOf("@smithery/cli smithery");

export function smitheryAddress(name: string): string {
  return `https://server.smithery.ai/${name}/mcp`;
}

export const parseCommand = rememberLast(readCommand);

/** From `run NAME` or `mcp run NAME`. */
function hostedName(words: Word[]): Word | undefined {
  const [subcommand, operand] = words[0]?.text === "mcp" ? words.slice(1) : words;
  return subcommand?.text === "run" && /^[@\w$]/.test(operand?.text ?? "") ? operand : undefined;
}

function readCommand(argv: readonly string[]): ParsedCommand | undefined {
  return readUnwrapped(argv, unwrap(argv), []);
}

function readUnwrapped(
  argv: readonly string[],
  found: Unwrapped,
  wrapperTools: Target[],
): ParsedCommand | undefined {
  const { words, directory, assignments, scripted } = found;
  const target = findTarget(words, directory);
  if (!target) return undefined;
  const inner = wrapperTools.length < MAX_WRAPPERS && commandBehind(target, found);
  if (inner) return readUnwrapped(argv, inner, [...wrapperTools, target]);
  const { source, options, serverArguments } = target;
  const servesStdio = isBridge(source.name) && !serverArguments.some((word) => word.text === "--stdio");
  const remote = servesStdio ? serverArguments.find((word) => isWebAddress(word.text)) : undefined;
  const hosted = isSmithery(source.name) ? hostedName(serverArguments) : undefined;
  return {
    source,
    options,
    serverArguments: hosted ? serverArguments.slice(serverArguments.indexOf(hosted) + 1) : serverArguments,
    launcher: target.launcher,
    reference: target.reference,
    // A bridge with no URL runs its arguments as a command.
    scripted: scripted || (runsArguments(source.name) && !hosted) || (isBridge(source.name) && !remote),
    assignments:
      source.kind === "image" ? [...assignments, ...optionValues(options, "-e", "--env")] : assignments,
    isWrapped: words.length !== argv.length || words[0]?.text !== argv[0],
    wrapperTools,
    remote,
    hosted,
    hostedFrom: hosted && serverArguments[0]?.position,
  };
}

function identityOf(source: Source, serverArguments: string[], launcher?: string): ServerIdentity {
  const { kind, name, formerName = name, version, range, pinned, imageDigest, programPath } = source;
  return {
    key: `${kind}:${name}`,
    formerKey: formerName === name ? undefined : `${kind}:${formerName}`,
    kind,
    name,
    launcher,
    version,
    range,
    pinned,
    imageDigest,
    programPath,
    serverArguments,
  };
}

export function identifyServer({ command, url = "", project }: PlacedLaunch): ServerIdentity {
  return (command && identityOfCommand(command, project)) ?? identityOf(urlSource(url), []);
}

const identityOfCommand = rememberLast(identifyCommand);

function identifyCommand(command: string[], project?: string): ServerIdentity | undefined {
  const parsed = parseCommand(command);
  if (!parsed) return undefined;
  const guarded = guardedCommand({ command }) ? undefined : guardedName({ command });
  if (guarded)
    return identityOf({ kind: "local", name: `ambit guard ${guarded}`, pinned: true }, [], "ambit");
  const identity = identityOfParsed(parsed, project);
  const [outermost] = parsed.wrapperTools;
  if (!outermost) return identity;
  const pinned = identity.pinned && parsed.wrapperTools.every(({ source }) => source.pinned);
  return { ...identity, formerKey: identityOf(outermost.source, []).key, pinned };
}

function identityOfParsed(parsed: ParsedCommand, project: string | undefined): ServerIdentity {
  const serverArguments = textsOf(parsed.serverArguments);
  const identity = identityOf(parsed.source, serverArguments, parsed.launcher);
  if (parsed.hosted) {
    // Smithery serves whatever its owner last deployed, whichever version of the program asks.
    const address = urlSource(smitheryAddress(parsed.hosted.text));
    const hosted = identityOf({ ...address, pinned: false }, serverArguments, identity.name);
    return { ...hosted, formerKey: identity.key, bridge: identity };
  }
  if (parsed.remote) {
    const remote = identityOf(urlSource(parsed.remote.text), serverArguments, identity.name);
    const formerKey = identity.name === "mcp-proxy-for-aws" ? identity.key : undefined;
    return { ...remote, formerKey, pinned: identity.pinned, bridge: identity };
  }
  const name = ownScriptName(parsed.source, parsed.launcher, project);
  if (name === undefined) return identity;
  return { ...identity, key: `script:${name}`, formerKey: identity.key, kind: "script", name };
}

/** Its version. For an image that is its digest where it has one, since the digest decides what runs. */
export function exactVersionOf({ version, imageDigest }: ServerIdentity): string | undefined {
  return imageDigest ?? version;
}

/** The keys that a server's needs and pins may be stored under, its own first. */
export function storedKeys({ key, formerKey }: ServerIdentity): string[] {
  return formerKey === undefined ? [key] : [key, formerKey];
}

/** The positions in argv that can choose the program: all but the server's own arguments and variables. */
export function programPositions(argv: readonly string[]): number[] {
  const positions = [...argv.keys()];
  const parsed = parseCommand(argv);
  if (!parsed || parsed.scripted || guardedName({ command: [...argv] })) return positions;
  const harmless = parsed.assignments.filter(({ text }) => {
    const [name] = splitAssignment(text);
    return /^\w+$/.test(name) && !overridesLaunch(name, "any value");
  });
  const free = new Set([...parsed.serverArguments, ...harmless].map((word) => word.position));
  return positions.filter((position) => !free.has(position) || position === parsed.remote?.position);
}

/** The same launch at an exact version, commit or `sha256:` image digest; undefined when it has none. */
export function pinLaunch(launch: Launch, version: string): Launch | undefined {
  const parsed = launch.command && parseCommand(launch.command);
  if (!launch.command || !parsed?.source.pin || !/^\w[\w.:!+-]*$/.test(version)) return undefined;
  const { text, position } = parsed.reference;
  const pinned = parsed.source.pin(version);
  const argument = launch.command[position] ?? "";
  // A script may mention the name more than once, so each place is tried.
  for (
    let at = argument.indexOf(text);
    at >= 0 && text !== "";
    at = argument.indexOf(text, at + text.length)
  ) {
    const command = launch.command.with(
      position,
      argument.slice(0, at) + pinned + argument.slice(at + text.length),
    );
    if (parseCommand(command)?.reference.text === pinned) return { command };
  }
  return undefined;
}

function guardArguments({ command = [] }: Launch): string[] {
  const isGuard = command[1] === "guard" && /(?:^|[\\/])ambit(?:\.(?:exe|cmd|cjs))?$/i.test(command[0] ?? "");
  return isGuard ? command.slice(2) : [];
}

/** NAME, for `ambit guard NAME`. */
export function guardedName(launch: Launch): string | undefined {
  const [name] = guardArguments(launch);
  return name?.startsWith("-") ? undefined : name;
}

/** COMMAND, for `ambit guard … -- COMMAND`. */
export function guardedCommand(launch: Launch): string[] | undefined {
  const rest = guardArguments(launch);
  const start = rest.indexOf("--") + 1;
  return start > 0 && start < rest.length ? rest.slice(start) : undefined;
}

/** `npm:@scope/x` as its kind and name. The kind is undefined for text that is no server's key. */
export function splitKey(key: string): { kind: ServerKind | undefined; name: string } {
  const prefix = key.slice(0, Math.max(key.indexOf(":"), 0));
  const kind = serverKinds.find((each) => each === prefix);
  return { kind, name: kind ? key.slice(kind.length + 1) : key };
}
