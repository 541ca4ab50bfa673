import { rememberLast } from "@ambit/launch/identity";
import type { Launch } from "@ambit/schema";
import {
  parseUrlPattern,
  parseUrlTarget,
  type UrlMatcher,
  type UrlPattern,
  type UrlTarget,
  withoutFinalSlashes,
} from "./url-pattern.ts";
import { type Environment, expandVariables, isExpandable } from "./variables.ts";

/** The most that a DNS name can have. */
const MAX_LABELS = 127;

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

  return (probe) => {
    if ("command" in probe) return commands.get(probe.command);
    const { target } = probe;
    if (!target || urls.size === 0) return matchingAnything;
    for (const shelf of shelvesFor(target)) {
      const found = urls.get(shelf)?.find(({ pattern }) => matchesUrl(pattern, target));
      if (found) return found.entry;
    }
    return undefined;
  };
}

/** Its path, its host, each domain above that, and last the patterns that name no domain. */
function shelvesFor({ host, pathname }: UrlTarget): string[] {
  const domains = [...host.matchAll(/\./g)].slice(-MAX_LABELS).map(({ index }) => host.slice(index));
  return [pathShelf(host, pathname), host, ...domains, ""];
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
  const key = spellingOf(command);
  return env && isExpandable(key, env) ? spellingOf(command.map((part) => expandVariables(part, env))) : key;
}

/** No process can be given a NUL, so it cannot be part of an argument. */
const spellingOf = rememberLast((command: string[]): string => command.join("\0"));

function expand(text: string, env: Environment | undefined): string {
  return env ? expandVariables(text, env) : text;
}
