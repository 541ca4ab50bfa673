import type { Launch, Platform, Rule } from "@ambit/schema";
import { matchesGlob } from "../../rules/glob.ts";
import type { Matcher } from "../../rules/launch-index.ts";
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
import { approvalsIn, deniedNames, holdsRedaction, usesIn } from "../uses.ts";
import { hooksFile } from "./hooks.ts";

export const SETTINGS_FILE = "managed-settings.json";

const FOLDERS: Folders = {
  macos: "/Library/Application Support/GitHubCopilot",
  linux: "/etc/github-copilot",
  windows: "C:\\Program Files\\GitHubCopilot",
};

const DOT_SEGMENTS_NOTE =
  "Copilot CLI matches a path as written, so /allowed/../other gets past a path's wildcard or deny. Hosts and exact URLs hold.";

interface Translation {
  entries: Matcher[];
  note: Note | undefined;
  restrictsPaths: boolean;
}

export function settingsPath(platform: Platform): string {
  return pathIn(FOLDERS, platform, SETTINGS_FILE);
}

export function emitCopilot(input: EmitInput): Emitted {
  const { mode, platform, denials, hardening } = input;
  const approvals = mode === "monitor" ? [] : approvalsIn("copilot-cli", input);
  const allows = approvals.map(({ rule, launch }) => translate(rule, launch));
  const denies = denials.map(({ rule, launch }) => translate(rule, launch));
  const names = deniedNames(
    usesIn("copilot-cli", input),
    (command) => holdsRedaction(command) || command.some(hasVariable),
  );
  const denylist = [...listOf(denies), ...sortedSet(names)];
  const settings = {
    allowedMcpServers: mode === "monitor" ? undefined : listOf(allows),
    deniedMcpServers: denylist.length > 0 ? denylist : undefined,
    permissions: hardening.disableBypassMode ? { disableBypassPermissionsMode: "disable" } : undefined,
  };
  const all = [...allows, ...denies];
  const notes = all.map(({ note }) => note).filter((note) => note !== undefined);
  if (all.some(({ restrictsPaths }) => restrictsPaths)) notes.push(detectedNote(DOT_SEGMENTS_NOTE));
  const files = jsonFiles(SETTINGS_FILE, settingsPath(platform), settings);
  return { files: input.wiring ? [...files, hooksFile(platform)] : files, notes };
}

function listOf(translations: Translation[]): Matcher[] {
  return sortedSet(translations.flatMap(({ entries }) => entries));
}

function translate(rule: Rule, launch: Launch): Translation {
  const path = patternOf(launch.url)?.path ?? "*";
  return {
    entries: entriesFor(rule, launch),
    note: variableNote(rule, launch),
    restrictsPaths: !isEveryPath(path) && (rule.action === "deny" || path.includes("*")),
  };
}

/** Copilot takes a pattern literally, so the ports and paths that it implies are each spelt out. */
function entriesFor(rule: Rule, launch: Launch): Matcher[] {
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

function variableNote(rule: Rule, launch: Launch): Note | undefined {
  if (hasVariable(launch.url ?? "")) {
    return enforcedNote("Copilot and VS Code expand no variables in a rule, so each is a * here.", rule);
  }
  if (!launch.command?.some(hasVariable)) return undefined;
  const why = "Copilot and VS Code expand no variables in a rule, and have no wildcard for commands";
  return rule.action === "allow"
    ? leftOutNote(`${why}. Turn the guard on for it, or approve a literal launch`, rule)
    : detectedNote(`${why}, so only an allowlist keeps this launch out.`, rule);
}
