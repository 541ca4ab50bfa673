import { REDACTED } from "@ambit/schema";
import {
  identifyServer,
  type ParsedCommand,
  parseCommand,
  type ServerIdentity,
} from "../identity/identify.ts";
import { isLauncher, launcherName, startsCommand } from "../identity/launchers.ts";
import { splitAssignment } from "../identity/overrides.ts";
import { rememberLast } from "../identity/remember-last.ts";
import { isRegistryName, isWebAddress, splitUrl } from "../identity/sources.ts";
import { oneOf, textsOf, type Word } from "../identity/words.ts";
import { cleanPath, pathWithin } from "../paths/index.ts";
import {
  INSTALLED_COPY,
  MOUNTED_PROGRAM,
  UNQUOTED_VARIABLE,
  VARIABLE_ADDRESS,
  VARIABLE_PROGRAM,
} from "./advice.ts";
import { knownOptions } from "./known-options.ts";
import { mayRunMountedFile } from "./mounts.ts";
import { runsItsArguments } from "./other-wrappers.ts";
import { hasVariableForCmd, isInstalled, withoutPlainWrappers } from "./plain-wrappers.ts";

/** A server's name with a version, a tag or a range, and so with no alias, file or address in their place. */
const PLAIN_REFERENCES: Partial<Record<ServerIdentity["kind"], RegExp>> = {
  npm: /^(?:npm:)?(?:@[\w.-]+\/)?\w[\w.-]*(?:@(?!\.)[\w.^~<>=*+| -]+)?(?<!\.(?:tgz|tar|gz))$/i,
  pypi: /^\w[\w.-]*(?:\[[\w,. -]+\])?(?:[@<>=!~][\w.<>=!~*+, -]+)?(?<!\.(?:whl|zip|gz|py))$/i,
  git: /^(?!.*(?:\.\.|pull\/|merge-requests\/))(?:[\w-]+(?:\[[\w,-]+\])? ?@ ?)?(?:(?:git\+)?https:\/\/|git\+ssh:\/\/git@|git(?:hub|lab):|bitbucket:)?\w[\w./-]*(?:[@#]\w[\w./-]*)?(?:[#&](?:egg|subdirectory)=[\w./-]+)*$/,
  image: /^\w[\w./:-]*(?:@sha256:[0-9a-f]{64})?$/,
};

const isKnownBridge =
  oneOf(`npm:mcp-remote npm:supergateway npm:@smithery/cli npm:smithery pypi:mcp-proxy pypi:mcp-proxy-for-aws
  local:mcp-remote local:mcp-proxy local:supergateway`);
const isLeadingBridgeOption = oneOf(`--sse --streamableHttp --transport sse streamablehttp --allow-http
  --transport=sse --transport=streamablehttp`);
/** How many values follow each option that a bridge takes before its address. npm's `mcp-proxy` would run such a value. */
const LEADING_BRIDGE_VALUES = new Map([
  ["npm:mcp-remote --header", 1],
  ["npm:supergateway --header", 1],
  ["npm:supergateway --logLevel", 1],
  ["pypi:mcp-proxy --headers", 2],
  ["pypi:mcp-proxy -H", 2],
]);
const isGenericWord = oneOf("mcp server cli stdio");

/** The home, or the project, where it starts a path. */
const KNOWN_FOLDER =
  /^(?:--[\w-]+=)?(?:\$HOME|\$\{(?:HOME|USERPROFILE|workspaceFolder|CLAUDE_PROJECT_DIR)\})(?=[\\/]|$)/;
const ANY_VARIABLE = /\$[{\w]|\{(?:env|file):|%\w+%/;
const PROGRAM = /^\S*bin\/|^(?:env|busybox)$|^[^-].*\.(?:[cm]?js|py|sh)$/;
/** What is in one of these is not the developer's own, though it lies in their project. */
const PACKAGES_FOLDER = /(?:^|\/)(?:(?:site|dist)-packages|__pypackages__|node_modules)(?:[/ ]|$)/i;
const MAY_BE_OPTION = new RegExp(`^(?:-|${ANY_VARIABLE.source})`);

/**
 * Why Ambit cannot be sure that a command runs its server and nothing else, as a sentence. Undefined when it can. It
 * goes by what is known to be harmless, so a launcher or option that it has not met is a doubt.
 */
export const doubtAbout = rememberLast(findDoubt);

function findDoubt(redacted: string[], project?: string): string | undefined {
  // The marker's brackets would read as a shell's.
  const argv = redacted.some((word) => word.includes(REDACTED))
    ? redacted.map((word) => word.replaceAll(REDACTED, "redacted"))
    : redacted;
  const plain = withoutPlainWrappers(argv, project);
  if ("obstacle" in plain) return `${plain.obstacle} could make it run other code.`;
  if (hasVariableForCmd(argv))
    return "cmd would run a command that is in a variable's value. Variables can go in the entry's env instead.";
  const { command } = plain;
  const [program = ""] = command;
  const parsed = parseCommand(command);
  const identity = identifyServer({ command, project });
  const isReadAlike = command === argv || identity.key === identifyServer({ command: argv, project }).key;
  if (parsed && hasVariableAddress(identity, parsed)) return VARIABLE_ADDRESS;
  if (!parsed || parsed.isWrapped || parsed.scripted || !isReadAlike)
    return `It is started through ${program.slice(0, 80)}, which could run anything.`;
  if (parsed.launcher !== undefined && !isOwnEnvironment(program, identity) && !isInstalled(program, project))
    return `${program} is not where launchers are installed, so it could be any program.`;
  if (command !== argv && hasSplitVariable(argv.join(" "), parsed.reference.text)) return UNQUOTED_VARIABLE;
  return (
    doubtAboutSource(parsed, identity) ??
    doubtAboutOptions(command, parsed) ??
    (identity.bridge && doubtAboutBridge(identity.bridge, parsed)) ??
    (runsItsArguments(parsed) ? "It may run a command that is in its arguments." : undefined)
  );
}

/** Such an address could be any server's. */
export function hasVariableHost(url: string): boolean {
  return ANY_VARIABLE.test(splitUrl(url).host);
}

/** For a bridge. With a variable for its whole address, it is known only as its own package. */
function hasVariableAddress(identity: ServerIdentity, { remote, serverArguments }: ParsedCommand): boolean {
  if (remote) return hasVariableHost(remote.text);
  if (!isKnownBridge(identity.key)) return false;
  const words = textsOf(serverArguments);
  return words.some(
    (word, index) =>
      word.replace(KNOWN_FOLDER, "").search(ANY_VARIABLE) === 0 &&
      strayBeforeAddress(identity, words.slice(0, index)) === undefined,
  );
}

/** A shell makes several words of an unquoted variable. Before the server's name, those go to the launcher. */
function hasSplitVariable(script: string, reference: string): boolean {
  const unquoted = script.slice(0, script.lastIndexOf(reference)).replace(/'[^']*'|"[^"]*"/g, "");
  return /\$(?!HOME\b)[A-Za-z_]/.test(unquoted);
}

/** A Python environment in the script's own folder or above it, which whoever can change the script could change. */
function isOwnEnvironment(program: string, { kind, programPath }: ServerIdentity): boolean {
  const folder = /^(.*?)(?:^|\/)\.?venv\/(?:bin|Scripts)\/python[\w.]*$/.exec(cleanPath(program))?.[1];
  const isBeside =
    folder !== undefined && programPath !== undefined && pathWithin(programPath, folder || ".");
  return isBeside && (kind === "script" || (kind === "local" && folder !== ""));
}

function doubtAboutSource(parsed: ParsedCommand, { kind, name }: ServerIdentity): string | undefined {
  const { launcher, source, reference, serverArguments, hosted } = parsed;
  const choices = [reference.text.replace(KNOWN_FOLDER, ""), hosted?.text ?? ""];
  if (choices.some((text) => ANY_VARIABLE.test(text))) return VARIABLE_PROGRAM;
  if (source.kind === "url") return "It runs code that it downloads.";
  if (/^(?:npm|jsr):/.test(reference.text) && launcher !== "deno")
    return `To anything but Deno, ${reference.text} may be the name of a file.`;
  if ((source.kind === "npm" && source.programPath) || (kind === "script" && PACKAGES_FOLDER.test(name)))
    return INSTALLED_COPY;
  if (PLAIN_REFERENCES[source.kind]?.test(reference.text) === false)
    return `${reference.text} is an alias, a file or an address, which could hold anything.`;
  if (source.kind === "image" && looksLikeCommand(serverArguments))
    return `It may run ${serverArguments[0]?.text} in place of the image's own command.`;
  return source.kind === "image" && mayRunMountedFile(parsed) ? MOUNTED_PROGRAM : undefined;
}

/** With no entry point of its own, an image runs its arguments. */
export function looksLikeCommand([first, second]: Word[]): boolean {
  return first !== undefined && (startsCommand(first.text, second?.text) || PROGRAM.test(first.text));
}

/** With `--package` or `--from`, the command can be any program on `PATH`. One named after the package is its own. */
function isOwnCommand(command: string, name: string): boolean {
  const own = name.toLowerCase().split(/[^a-z0-9]+/);
  const words = command.split(/[-_.]/);
  if (isLauncher(command) || !/^[\w.-]+$/.test(command)) return false;
  if (
    command === name.split(/[/#]/).at(-1) ||
    (words.length > 1 && words.every((word) => own.includes(word)))
  )
    return true;
  const telling = words.filter((word) => !isGenericWord(word));
  return words.includes("mcp") && telling.length > 0 && telling.every((word) => own.includes(word));
}

function doubtAboutOptions(command: string[], parsed: ParsedCommand): string | undefined {
  const { launcher, source, reference, serverArguments, hostedFrom, options } = parsed;
  if (launcher === undefined) return undefined;
  const isLocal = source.kind === "local" && !isRegistryName(source.name);
  // Such as `npm start`: every word is part of the server's name.
  if (isLocal && source.name === [launcher, ...command.slice(1)].join(" "))
    return command.some((word) => ANY_VARIABLE.test(word)) ? VARIABLE_PROGRAM : undefined;

  if (launcher === "powershell" && !options.some(({ name }) => name === "-File"))
    return "Without -File, Windows PowerShell runs its arguments as a script.";

  let end = hostedFrom ?? serverArguments[0]?.position ?? command.length;
  if (!isLocal && options.some(({ value }) => value?.position === reference.position)) {
    end = command.slice(0, end).findLastIndex((word) => word !== "--");
    const word = command[end] ?? "";
    if (end <= reference.position || !isOwnCommand(word.replace(/\.exe$/, ""), source.name))
      return `Nothing shows that ${word} is the package's own command.`;
  }
  let known = knownOptions.get(launcher);
  for (let position = 1; position < end; position++) {
    const word = command[position] ?? "";
    const [name, attached] = splitAssignment(word);
    const isHarmless = known?.values && Object.hasOwn(known.values, name) ? known.values[name] : undefined;
    if (position === reference.position && (isHarmless || !word.startsWith("-"))) continue;
    if (isHarmless) {
      const value = word === name ? (command[++position] ?? "") : attached;
      const hasVariable =
        /^--(?:directory|project)$/.test(name) && ANY_VARIABLE.test(value.replace(KNOWN_FOLDER, ""));
      if (position === reference.position || (isHarmless(value) && !hasVariable)) continue;
      return `${name} ${splitAssignment(value)[0]} could make it run other code.`;
    }
    // As in `uv run python` or `npx tsx`.
    if (isLocal && /^[\w.-]+$/.test(word) && isLauncher(word)) known = knownOptions.get(launcherName(word));
    else if (!known?.words(word)) return `${name} could make it run other code.`;
  }
  if (!known) return `Ambit does not know ${launcher} well enough.`;
  const later = known.readsOn ? command.slice(reference.position + 1) : [];
  const stray = later
    .slice(0, later.includes("--") ? later.indexOf("--") : undefined)
    .find((word) => MAY_BE_OPTION.test(word.replace(KNOWN_FOLDER, "/")) && !known.words(word));
  return stray && `${launcher} may take ${splitAssignment(stray)[0]} for itself.`;
}

function strayBeforeAddress({ key }: ServerIdentity, words: string[]): string | undefined {
  for (let index = 0; index < words.length; index++) {
    const word = words[index] ?? "";
    const count = LEADING_BRIDGE_VALUES.get(`${key} ${word}`) ?? 0;
    // An option that lacks a value takes the address for it, and a value with a dash is read as the next option.
    const values = words.slice(index + 1, index + 1 + count).filter((value) => !value.startsWith("-"));
    if (count > 0 ? values.length < count : !isLeadingBridgeOption(word)) return word;
    index += count;
  }
  return undefined;
}

function doubtAboutBridge(
  bridge: ServerIdentity,
  { launcher, reference, serverArguments, remote, hosted }: ParsedCommand,
): string | undefined {
  if (!isKnownBridge(bridge.key)) return `${bridge.key} is not a bridge that Ambit knows.`;
  if (bridge.kind === "local" && (launcher !== undefined || /[\\/]/.test(reference.text)))
    return `${reference.text} is a file with a bridge's name, so it could be any program.`;
  if (remote?.text.includes("\\")) return "Its address has a backslash, which can hide another host.";
  const words = textsOf(serverArguments);
  const address = hosted ? 0 : words.findIndex(isWebAddress);
  const stray =
    strayBeforeAddress(bridge, words.slice(0, address)) ??
    words
      .slice(hosted ? 0 : address + 1)
      .find((word) => /^--(?:stdio|named-server|sse|streamableHttp|header-command)/.test(word));
  return stray && `${splitAssignment(stray)[0]} could make the bridge reach or run something else.`;
}
