import type { Launch, Platform, Rule } from "@ambit/schema";
import { matchesGlob } from "../../rules/glob.ts";
import type { Matcher } from "../../rules/launch-index.ts";
import { launchOf } from "../../rules/matching.ts";
import {
  DEFAULT_PORTS,
  deniedPaths,
  isEveryPath,
  patternOf,
  portGlob,
  type UrlPattern,
} from "../../rules/url-pattern.ts";
import { hasVariable } from "../../rules/variables.ts";
import { type Folders, jsonFiles, pathIn, sortedSet } from "../files.ts";
import { detectedNote, enforcedNote, leftOutNote, type Note } from "../notes.ts";
import type { EmitInput, Emitted } from "../types.ts";

export const SETTINGS_FILE = "managed-settings.json";

const FOLDERS: Folders = {
  macos: "/Library/Application Support/GitHubCopilot",
  linux: "/etc/github-copilot",
  windows: "C:\\Program Files\\GitHubCopilot",
};

export function settingsPath(platform: Platform): string {
  return pathIn(FOLDERS, platform, SETTINGS_FILE);
}

export function emitCopilot({ mode, platform, approvals, denials, hardening }: EmitInput): Emitted {
  const allows = mode === "monitor" ? [] : approvals;
  const denies = denials.map((rule) => ({ rule, launch: launchOf(rule) }));
  const denylist = sortedSet(denies.flatMap(entriesFor));
  const settings = {
    allowedMcpServers: mode === "monitor" ? undefined : sortedSet(allows.flatMap(entriesFor)),
    deniedMcpServers: denylist.length > 0 ? denylist : undefined,
    permissions: hardening.disableBypassMode ? { disableBypassPermissionsMode: "disable" } : undefined,
  };
  return {
    files: jsonFiles(SETTINGS_FILE, settingsPath(platform), settings),
    notes: [...[...allows, ...denies].flatMap(variableNotes), ...dotSegmentNotes([...allows, ...denies])],
  };
}

/** Copilot takes a pattern literally, so the ports and paths that it implies are each spelt out. */
function entriesFor({ rule, launch }: { rule: Rule; launch: Launch }): Matcher[] {
  if (launch.command) return launch.command.some(hasVariable) ? [] : [{ serverCommand: launch.command }];
  const pattern = patternOf(launch.url);
  if (!pattern) return [];
  const isDeny = rule.action === "deny";
  // VS Code keeps a host's final dot, and Copilot CLI a fragment. Either would get past a deny.
  const hosts = isDeny && /[a-z]$/.test(pattern.host) ? [pattern.host, `${pattern.host}.`] : [pattern.host];
  const paths = isDeny
    ? deniedPaths(pattern).flatMap((path) => (path.endsWith("*") ? [path] : [path, `${path}#*`]))
    : [pattern.path];
  return hosts
    .flatMap((host) => originsOf({ ...pattern, host }))
    .flatMap((origin) => paths.map((path) => ({ serverUrl: `${origin}${path === "*" ? "/*" : path}` })));
}

/** Copilot CLI tells a default port that is written out from one that is not. */
function originsOf(pattern: UrlPattern): string[] {
  const { scheme, host } = pattern;
  const port = portGlob(pattern);
  if (port === "*") return [`${scheme}://${host}`, `${scheme}://${host}:*`];
  if (port !== "") return [`${scheme}://${host}:${port}`];
  const written = ["http", "https"].filter((each) => matchesGlob(scheme, each));
  return [`${scheme}://${host}`, ...written.map((each) => `${each}://${host}:${DEFAULT_PORTS.get(each)}`)];
}

function dotSegmentNotes(entries: { rule: Rule; launch: Launch }[]): Note[] {
  const restrictsPaths = entries.some(({ rule, launch }) => {
    const path = patternOf(launch.url)?.path ?? "*";
    return !isEveryPath(path) && (rule.action === "deny" || path.includes("*"));
  });
  const message =
    "Copilot CLI matches a path as written, so /allowed/../other gets past a path's wildcard or deny. Hosts and exact URLs hold.";
  return restrictsPaths ? [detectedNote(message)] : [];
}

function variableNotes({ rule, launch }: { rule: Rule; launch: Launch }): Note[] {
  if (hasVariable(launch.url ?? "")) {
    return [enforcedNote("Copilot and VS Code expand no variables in a rule, so each is a * here.", rule)];
  }
  if (!launch.command?.some(hasVariable)) return [];
  const why = "Copilot and VS Code expand no variables in a rule, and have no wildcard for commands";
  return rule.action === "allow"
    ? [leftOutNote(`${why}. Turn the guard on for it, or approve a literal launch`, rule)]
    : [detectedNote(`${why}, so only an allowlist keeps this launch out.`, rule)];
}
