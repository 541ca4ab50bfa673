import { doubtAbout } from "@ambit/launch/certainty";
import { exactVersionOf, identifyServer, launchKey, parseCommand, pinLaunch } from "@ambit/launch/identity";
import type { Launch } from "@ambit/schema";
import { isHomeVariable, replaceVariables } from "../rules/variables.ts";
import { argumentsOf, type LaunchInUse } from "../server-rules/allow.ts";

export function wordsOf({ command, url = "" }: Launch): string[] {
  return command ?? [url];
}

export function mapWords({ command, url = "" }: Launch, change: (word: string) => string): Launch {
  return command ? { command: command.map((word) => change(word)) } : { url: change(url) };
}

/** Equal for two words that differ only in what their variables are called. */
function unnamed(word: string): string {
  return replaceVariables(word, ({ name }) => (isHomeVariable(name) ? undefined : "${}"));
}

function isSubsequence(part: string[], whole: string[]): boolean {
  let found = 0;
  for (const word of whole) if (word === part[found]) found++;
  return found === part.length;
}

/** What the person gave the launcher, such as a mount or a variable. Its plain switches are a matter of spelling. */
function launcherSettings(command: string[]): string[] {
  const { options = [], assignments = [], reference } = parseCommand(command) ?? {};
  return [...options.flatMap(({ value }) => value ?? []), ...assignments]
    .filter(({ position }) => position !== reference?.position)
    .map(({ position }) => command[position] ?? "");
}

/** Whether the approved launch, put in place of the person's own, loses nothing that they chose. */
export function keepsOwnWords(own: LaunchInUse, approved: Launch): boolean {
  const [mine, theirs] = [mapWords(own, unnamed), mapWords(approved, unnamed)];
  const pinned = pinLaunch(own, exactVersionOf(identifyServer(approved)) ?? "") ?? own;
  if (launchKey(mapWords(pinned, unnamed)) === launchKey(theirs)) return true;
  if (own.command && doubtAbout(own.command, own.project)) return false;
  const argumentsIn = (launch: Launch): string[] => argumentsOf(launch, identifyServer(launch)).map(unnamed);
  return (
    !mine.command === !theirs.command &&
    isSubsequence(argumentsIn(own), argumentsIn(approved)) &&
    launcherSettings(own.command ?? []).every((word) => theirs.command?.includes(unnamed(word)))
  );
}

/** The approved launch with the person's own variables. Undefined if it needs one that they have not set. */
export function withOwnVariables(own: Launch, approved: Launch): Launch | undefined {
  const unused = [...wordsOf(own)];
  let isComplete = true;
  const launch = mapWords(approved, (word) => {
    if (unnamed(word) === word) return word;
    const index = unused.findIndex((each) => unnamed(each) === unnamed(word));
    isComplete &&= index !== -1;
    return unused.splice(index, 1)[0] ?? word;
  });
  return isComplete ? launch : undefined;
}
