// Many people give one server a folder of their own, so most of a fleet's launches differ only in that. Such launches are
// a family. Unless a policy singles one out, a client gives them all the same verdict.
import { doubtAbout, possibleServers } from "@ambit/launch/certainty";
import { identifyServer, type PlacedLaunch } from "@ambit/launch/identity";
import type { GroupPolicy, RuleInput, Spelling } from "@ambit/schema";
import { escapeRegex } from "../clients/launch-regex.ts";
import { holdsLogin } from "../rules/logins.ts";
import { NO_VARIABLES } from "../rules/matching.ts";
import { expandVariables, isExpandable, mayExpand } from "../rules/variables.ts";
import { lookUpKeysOfRule } from "../server-rules/look-up-keys.ts";
import { clientsGoingByName } from "./rivals.ts";

const HOMES = ["${HOME}", "${USERPROFILE}"];
const HOME = new RegExp(HOMES.map(escapeRegex).join("|"), "g");
const OWN_PATH = new RegExp(String.raw`((?:${HOME.source})[\\/])[\p{L}\p{N}_.\\/-]+`, "gu");

function hasOtherVariable(text: string): boolean {
  return text.replace(HOME, "").includes("${");
}

/** With `…` in place of each path under the home. */
export function withoutOwnPaths(text: string): string {
  return text.replace(OWN_PATH, "$1…");
}

function hasOwnPath(text: string): boolean {
  return text.search(OWN_PATH) !== -1;
}

/**
 * A text that is equal for the launches of one family. It holds all that rules read in a launch, so a path that is a
 * program, or that may name another server, sets its launch apart. Undefined for a launch that has no family.
 */
export function familyOf(launch: PlacedLaunch): string | undefined {
  const { command, project } = launch;
  if (!command?.some(hasOwnPath) || project !== undefined) return undefined;
  const { serverArguments: _arguments, bridge, ...server } = identifyServer(launch);
  const line = command.join(" ");
  if (hasOwnPath(server.key) || hasOtherVariable(line) || HOMES.every((home) => line.includes(home)))
    return undefined;
  return JSON.stringify([
    command.map(withoutOwnPaths),
    [server, bridge?.key, bridge?.pinned],
    [possibleServers(launch), doubtAbout(command), holdsLogin(launch)],
  ]);
}

function mayGoByPaths({ arguments: limits = {}, serverCommand = [], provide }: RuleInput): boolean {
  const { command = [] } = provide || {};
  const { required = [], forbidden, allowed } = limits;
  const mayRequirePath = required.some((pattern) => pattern.includes("*") || mayExpand(pattern));
  return Boolean(forbidden ?? allowed) || mayRequirePath || [...serverCommand, ...command].some(mayExpand);
}

/** The look-up keys of the launches that these rules may tell from the rest of their family. */
export function keysSingledOutBy(rules: readonly RuleInput[]): string[] {
  return rules.filter(mayGoByPaths).flatMap(lookUpKeysOfRule);
}

/** Some of the clients that go by names list each argument as a pattern, in which a variable stands for any text. */
function mayBePattern({ client, command = [] }: Spelling): boolean {
  return clientsGoingByName.includes(client) && command.some(hasOtherVariable);
}

/** In such a pattern the home's two names are one. Other clients put a variable's fallback in its place. */
function commandsMatching({ client, command = [] }: Spelling): string[][] {
  if (clientsGoingByName.includes(client))
    return HOMES.map((home) => command.map((word) => word.replace(HOME, () => home)));
  return [
    command.map((word) => (isExpandable(word, NO_VARIABLES) ? expandVariables(word, NO_VARIABLES) : word)),
  ];
}

/** The launches that these policies may treat unlike the rest of their family: the commands, and all that have the keys. */
export function singledOutBy(policies: GroupPolicy[]): { commands: string[][]; lookUpKeys: string[] } {
  const spellings = [...new Set(policies.flatMap(({ spellings = {} }) => Object.values(spellings).flat()))];
  const patterns = spellings.filter(mayBePattern).map(({ command }) => ({ serverCommand: command }));
  return {
    commands: spellings.flatMap(commandsMatching).filter((command) => command.some(hasOwnPath)),
    lookUpKeys: [
      ...policies.flatMap(({ rules }) => keysSingledOutBy(rules)),
      ...patterns.flatMap(lookUpKeysOfRule),
    ],
  };
}
