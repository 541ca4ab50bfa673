// Many people give one server a folder of their own, so most of a fleet's launches differ only in that. Such launches are
// a family. Unless a policy singles one out, a client that compares whole commands gives them all the same verdict.
import { doubtAbout, possibleServers } from "@ambit/launch/certainty";
import { identifyServer, type PlacedLaunch } from "@ambit/launch/identity";
import type { GroupPolicy, Rule } from "@ambit/schema";
import { holdsLogin } from "../rules/logins.ts";
import { NO_VARIABLES } from "../rules/matching.ts";
import { expandVariables, hasVariable } from "../rules/variables.ts";
import { lookUpKeysOfRule } from "../server-rules/look-up-keys.ts";

const OWN_PATH = /(\$\{(?:HOME|USERPROFILE)\}[\\/])[\p{L}\p{N}_.\\/-]+/gu;
const OTHER_VARIABLE = /\$\{(?!(?:HOME|USERPROFILE)\})/;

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
  if (hasOwnPath(server.key) || command.some((word) => OTHER_VARIABLE.test(word))) return undefined;
  return JSON.stringify([
    command.map(withoutOwnPaths),
    [server, bridge?.key, bridge?.pinned],
    [possibleServers(launch), doubtAbout(command), holdsLogin(launch)],
  ]);
}

function mayGoByPaths({ arguments: limits, serverCommand = [], provide }: Rule): boolean {
  const { command = [] } = provide || {};
  return limits !== undefined || [...serverCommand, ...command].some(hasVariable);
}

/** The launches that a policy may treat unlike the rest of their family: these commands, and all that have these keys. */
export function singledOutBy({ rules, spellings = {} }: Pick<GroupPolicy, "rules" | "spellings">): {
  commands: string[][];
  lookUpKeys: string[];
} {
  return {
    commands: Object.values(spellings)
      .flat()
      .map(({ command = [] }) => command.map((word) => expandVariables(word, NO_VARIABLES)))
      .filter((command) => command.some(hasOwnPath)),
    lookUpKeys: rules.filter(mayGoByPaths).flatMap(lookUpKeysOfRule),
  };
}
