import type { Launch } from "@ambit/schema";
import {
  parseUrlPattern,
  parseUrlTarget,
  type UrlMatcher,
  type UrlPattern,
  type UrlTarget,
  withoutFinalSlashes,
} from "./url-pattern.ts";
import { type Environment, expandVariables } from "./variables.ts";

/** A rule, or an entry of a client's list. */
export interface Matcher {
  serverCommand?: string[];
  serverUrl?: string;
}

/** A launch made ready for several look-ups, so that its URL is parsed once. */
export type Probe = { command: string } | { target: UrlTarget | undefined };

export type LaunchIndex<Entry> = (probe: Probe) => Entry | undefined;

/** Variables are expanded only when `env` is given. */
export function probeFor(launch: Launch, env?: Environment): Probe {
  if (launch.command) return { command: commandKey(launch.command, env) };
  return { target: parseUrlTarget(expand(launch.url ?? "", env)) };
}

/** Finds the most specific entry that matches a launch, without trying the entries of other hosts and paths. */
export function indexLaunches<Entry extends Matcher>(
  entries: readonly Entry[],
  matchesUrl: UrlMatcher,
  env?: Environment,
): LaunchIndex<Entry> {
  const commands = new Map<string, Entry>();
  const urls = new Map<string, { pattern: UrlPattern; entry: Entry }[]>();
  const matchingAnything = entries.find((entry) => entry.serverUrl === "*");
  for (const entry of entries) {
    if (entry.serverCommand) {
      const key = commandKey(entry.serverCommand, env);
      if (!commands.has(key)) commands.set(key, entry);
    }
    const pattern = entry.serverUrl && parseUrlPattern(expand(entry.serverUrl, env));
    if (!pattern) continue;
    const shelf = shelfOf(pattern);
    if (!urls.get(shelf)?.push({ pattern, entry })) urls.set(shelf, [{ pattern, entry }]);
  }

  function findOn(shelf: string, target: UrlTarget): Entry | undefined {
    return urls.get(shelf)?.find(({ pattern }) => matchesUrl(pattern, target))?.entry;
  }

  return (probe) => {
    if ("command" in probe) return commands.get(probe.command);
    const { target } = probe;
    if (!target || urls.size === 0) return matchingAnything;
    const { host } = target;
    let found = findOn(pathShelf(host, target.pathname), target) ?? findOn(host, target);
    for (let dot = host.indexOf("."); !found && dot !== -1; dot = host.indexOf(".", dot + 1)) {
      found = findOn(host.slice(dot), target);
    }
    return found ?? findOn("", target);
  };
}

function shelfOf({ host, path }: UrlPattern): string {
  if (host.includes("*")) {
    const dot = host.indexOf(".", host.lastIndexOf("*"));
    return dot === -1 ? "" : host.slice(dot);
  }
  const [pathname = ""] = path.split("?", 1);
  return pathname.includes("*") ? host : pathShelf(host, pathname);
}

/** Coarser than any client's matching, so that a shelf holds every entry that could match. */
function pathShelf(host: string, pathname: string): string {
  return `${host} ${withoutFinalSlashes(pathname).toLowerCase()}`;
}

function commandKey(command: string[], env: Environment | undefined): string {
  // No process can be given a NUL, so it cannot be part of an argument.
  const key = command.join("\0");
  return env && key.includes("${") ? command.map((part) => expandVariables(part, env)).join("\0") : key;
}

function expand(text: string, env: Environment | undefined): string {
  return env ? expandVariables(text, env) : text;
}
