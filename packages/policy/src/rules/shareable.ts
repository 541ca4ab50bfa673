// A client that goes by names installs a launch for everyone, and gives it each person's secrets. No approver has read
// the launches that people have, so one may be installed only if it can send a secret nowhere new.
import { identifyServer, parseCommand } from "@ambit/launch/identity";
import { variablePrefix } from "@ambit/launch/redaction";
import type { Launch, RuleInput } from "@ambit/schema";
import { definitionOf } from "./definition.ts";
import { variablesOf } from "./own-variables.ts";
import { isImpersonal, mayNameHostOrFile } from "./personal.ts";
import { replaceVariables, variablesIn } from "./variables.ts";

const SWITCH = /^(?:--[a-z][\w-]*=?|-[a-z])?$/i;

/** The server's arguments, and the variables that a container is given. */
function settingsOf({ command, url = "" }: Launch): { words: string[]; passedOn: string[] } {
  const given = (command && parseCommand(command)?.assignments.map(({ text }) => text)) ?? [];
  const { serverArguments } = identifyServer({ command, url });
  return {
    words: [...serverArguments, ...given.filter((text) => text.includes("="))].filter(
      (word) => !word.includes("://"),
    ),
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
  const hasSecrets = variables.length + approved.length > 0;
  const added = words.filter((word) => !provided?.command?.includes(word));
  // Any value could be a host, which matters only if there is a secret to send it.
  return added.every((word) =>
    hasSecrets ? SWITCH.test(replaceVariables(word, () => "")) : !mayNameHostOrFile(word),
  );
}
