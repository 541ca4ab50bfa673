// A client that goes by names installs a launch for everyone, and gives it each person's secrets. No approver has read
// the launches that people have, so one may be installed only if it can send a secret nowhere new.
import { identifyServer, parseCommand } from "@ambit/launch/identity";
import { isMachineSetting, variablePrefix } from "@ambit/launch/redaction";
import type { Launch, RuleInput } from "@ambit/schema";
import { argumentsOf } from "../server-rules/allow.ts";
import { definitionOf } from "./definition.ts";
import { variablesOf } from "./own-variables.ts";
import { isImpersonal, mayNameHostOrFile } from "./personal.ts";
import { replaceVariables, variablesIn } from "./variables.ts";

const SWITCH = /^(?:--[a-z][\w-]*=?|-[a-z])?$/i;
const NO_OTHER_HOST = /^(?:--[\w-]+=)?(?:stdio|serve|start|true|false|localhost|127\.0\.0\.1|\d{1,5})$/;
const NETWORK_OPTION = /host|dns|net|link/;

/** The server's arguments, with the variables and the network that a container is given. */
function settingsOf(launch: Launch): { words: string[]; passedOn: string[] } {
  const { assignments = [], options = [] } = (launch.command && parseCommand(launch.command)) || {};
  const network = options.flatMap(({ name, value }) =>
    value && NETWORK_OPTION.test(name) ? value.text : [],
  );
  const given = assignments.map(({ text }) => text);
  const own = identifyServer(launch).serverArguments.filter((word) => !word.includes("://"));
  return {
    words: [...own, ...network, ...given.filter((text) => text.includes("="))],
    passedOn: given.filter((text) => !text.includes("=")),
  };
}

export function isShareable(launch: Launch, rule: RuleInput): boolean {
  if (!isImpersonal(launch)) return false;
  const { words, passedOn } = settingsOf(launch);
  const provided = definitionOf(rule);
  const approved = [...variablesOf(rule), ...Object.keys(provided?.env ?? {})];
  const written = (launch.command ?? [launch.url ?? ""]).flatMap(variablesIn).map(({ name }) => name);
  const variables = [...written, ...passedOn];
  const isServers = (name: string): boolean =>
    approved.includes(name) || name.startsWith(variablePrefix(launch));
  if (!variables.every(isServers)) return false;

  const usual = provided
    ? [...(provided.command ?? []), ...argumentsOf(provided, identifyServer(provided))]
    : [];
  const isAdded = (word: string): boolean => !usual.includes(word) && !NO_OTHER_HOST.test(word);
  if ([...words, ...argumentsOf(launch, identifyServer(launch))].filter(isAdded).some(mayNameHostOrFile))
    return false;
  // Any other value could be a host too, which matters only if there is a secret to send it.
  const hasSecrets = [...variables, ...approved].some((name) => !isMachineSetting(name));
  return !hasSecrets || words.filter(isAdded).every((word) => SWITCH.test(replaceVariables(word, () => "")));
}
