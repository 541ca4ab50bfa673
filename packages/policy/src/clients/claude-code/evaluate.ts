import type { Launch, Verdict } from "@ambit/schema";
import { isRecord, recordAt, valueAt } from "@ambit/text/formats";
import { indexLaunches, type Probe, probeFor } from "../../rules/launch-index.ts";
import { isReservedName } from "../../rules/names.ts";
import { allowMatchesUrl, denyMatchesUrl } from "../../rules/url-pattern.ts";
import { type Environment, hasVariable } from "../../rules/variables.ts";
import { launchesIn, spellingOf } from "../server-entries.ts";
import { type ListEntry, readList } from "../server-lists.ts";
import type { Subject } from "../types.ts";
import { allowed, blocked, DENIED, LISTED, providedAs, UNLISTED, UNRESTRICTED } from "../verdicts.ts";
import { cannotList, filledIn } from "./placeholders.ts";

/** Each file is given parsed. One that is present but not JSON is `null`. */
export interface ClaudeCodeFiles {
  managedSettings: unknown;
  /** The files of `managed-settings.d`, in the order of their names. */
  dropIns?: unknown[];
  managedMcp?: unknown;
  userSettings?: unknown;
  /** The user's environment, as far as it is known. */
  env?: Environment;
}

type Check = (subject: Subject, probe: Probe) => Verdict;

const CANNOT_START = blocked("The managed settings are not a JSON object, so Claude Code does not start");
const NOT_PROVIDED = {
  ...blocked("Only the servers of managed-mcp.json load"),
  fix: "Use a provided server, or ask for this launch to be provided.",
};
const UNLISTABLE = {
  ...blocked("Claude Code fills in a placeholder of this plugin's launch, so no allowlist can hold it"),
  fix: "Add the server to your own config with the value written out, or have the plugin pass the value in env.",
};
const MANAGED = allowed("The managed settings provide it");

export function claudeCodeEvaluator(files: ClaudeCodeFiles): (subject: Subject) => Verdict {
  const managed = [files.managedSettings, ...(files.dropIns ?? [])].filter((file) => file !== undefined);
  if (!managed.every(isRecord)) return () => CANNOT_START;
  const everyScope = [...managed, files.userSettings];
  const env = Object.assign(
    {},
    files.env,
    ...managed.map((settings) => stringsOf(recordAt(settings, "env"))),
  );
  const lock = managed.findLast((settings) => "allowManagedMcpServersOnly" in settings);
  const isLocked = (lock?.allowManagedMcpServersOnly ?? false) !== false;
  const checkAllowlist = allowlistCheck(joinLists(isLocked ? managed : everyScope, "allow"), env);
  const isDenied = denylistCheck(joinLists(everyScope, "deny") ?? [], env);
  const besides = new Set(managed.flatMap(servedBySettings));
  const provided = files.managedMcp === undefined ? undefined : providedVerdicts();

  function providedVerdicts(): Map<string, Verdict> {
    const verdicts = new Map<string, Verdict>();
    for (const { name, launch, entry } of launchesIn(files.managedMcp, "mcpServers")) {
      const subject = { name, ...launch };
      const probe = probeFor(launch, env);
      if (isReservedName(name) || (launch.url && !valueAt(entry, "type")) || isDenied(subject, probe))
        continue;
      const check = usesVariable(launch, entry) ? checkAllowlist(subject, probe) : LISTED;
      if (check.verdict === "allowed") verdicts.set(spellingOf(launch), providedAs(name));
    }
    return verdicts;
  }

  return (subject) => {
    const isFilledIn = cannotList(subject);
    const probe = probeFor(isFilledIn ? filledIn(subject) : subject, env);
    if (isDenied(subject, probe)) return DENIED;
    if (subject.url !== undefined && besides.has(subject.url)) return MANAGED;
    if (provided) return provided.get(spellingOf(subject)) ?? NOT_PROVIDED;
    const verdict = checkAllowlist(subject, probe);
    return isFilledIn && verdict === UNLISTED ? UNLISTABLE : verdict;
  };
}

function joinLists(sources: unknown[], action: "allow" | "deny"): ListEntry[] | undefined {
  const lists = sources.map((settings) => readList(settings, action)).filter((list) => list !== undefined);
  return lists.length === 0 ? undefined : lists.flat();
}

function allowlistCheck(list: ListEntry[] | undefined, env: Environment): Check {
  if (!list) return () => UNRESTRICTED;
  const find = indexLaunches(list, allowMatchesUrl, env);
  const names = new Set(
    list.map((entry) => entry.serverName).filter((name) => name && /^[\w-]+$/.test(name)),
  );
  const hasCommands = list.some((entry) => entry.serverCommand !== undefined);
  const hasUrls = list.some((entry) => entry.serverUrl !== undefined);
  return (subject, probe) => {
    // A name counts only while the list has no entry of the server's own kind.
    const isListed = (subject.command ? hasCommands : hasUrls) ? find(probe) : names.has(subject.name);
    return isListed ? LISTED : UNLISTED;
  };
}

function denylistCheck(list: ListEntry[], env: Environment): (subject: Subject, probe: Probe) => boolean {
  const find = indexLaunches(list, denyMatchesUrl, env);
  const names = new Set(list.map((entry) => entry.serverName));
  return (subject, probe) => names.has(subject.name) || find(probe) !== undefined;
}

/** Of `managedMcpServers`, only literal HTTPS entries load. */
function servedBySettings(settings: unknown): string[] {
  return launchesIn(settings, "managedMcpServers").flatMap(({ launch, entry }) =>
    launch.url?.startsWith("https://") && !usesVariable(launch, entry) ? [launch.url] : [],
  );
}

/** A variable in `env` does not count. */
function usesVariable({ command, url }: Launch, entry: unknown): boolean {
  const headers = Object.values(stringsOf(recordAt(entry, "headers")));
  return [...(command ?? [url ?? ""]), ...headers].some(hasVariable);
}

function stringsOf(record: Record<string, unknown>): Record<string, string> {
  return Object.fromEntries(Object.entries(record).map(([name, value]) => [name, String(value)]));
}
