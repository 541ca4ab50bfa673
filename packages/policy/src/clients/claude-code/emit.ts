import type { Platform } from "@ambit/schema";
import { serverEntry } from "../../rules/definition.ts";
import { matcherOf } from "../../rules/matching.ts";
import { type Folders, jsonText, pathIn, sortedRecord, sortedSet } from "../files.ts";
import { enforcedNote, leftOutNote, type Note } from "../notes.ts";
import type { EmitInput, Emitted } from "../types.ts";
import { approvalsIn, deniedNames, holdsRedaction, usesIn } from "../uses.ts";
import { hardenedSettings, hardeningNotes } from "./harden.ts";
import { managedHooks } from "./hooks.ts";
import { holdsPlaceholder } from "./placeholders.ts";

export const SETTINGS_FILE = "managed-settings.json";
export const SERVERS_FILE = "managed-mcp.json";
export const DROP_IN = "50-ambit.json";

const FOLDERS: Folders = {
  macos: "/Library/Application Support/ClaudeCode",
  linux: "/etc/claude-code",
  windows: "C:\\Program Files\\ClaudeCode",
};

/** A drop-in, so that another team's `managed-settings.json` is left alone. */
export function settingsPath(platform: Platform): string {
  return pathIn(FOLDERS, platform, "managed-settings.d", DROP_IN);
}

export function serversPath(platform: Platform): string {
  return pathIn(FOLDERS, platform, SERVERS_FILE);
}

export function emitClaudeCode(input: EmitInput): Emitted {
  const { mode, platform, denials } = input;
  const hasAllowlist = mode !== "monitor";
  const uses = usesIn("claude-code", input);
  const approvals = approvalsIn("claude-code", input);
  const admitted = [...approvals.map(({ launch }) => launch), ...uses.filter((use) => use.isMendedAtStart)];
  const settings = {
    allowManagedMcpServersOnly: hasAllowlist || undefined,
    allowedMcpServers: hasAllowlist ? sortedSet(admitted.map(matcherOf)) : undefined,
    deniedMcpServers: sortedSet([
      ...denials.map(({ launch }) => matcherOf(launch)),
      ...deniedNames(uses, holdsRedaction),
      ...deniedNames(uses, holdsPlaceholder).filter(({ serverName }) => serverName.startsWith("plugin:")),
    ]),
    ...hardenedSettings(input),
    hooks: input.wiring && managedHooks(),
  };
  return {
    files: [
      { file: SETTINGS_FILE, path: settingsPath(platform), content: jsonText(settings) },
      ...serversFile(input),
    ],
    notes: [...(mode === "exclusive" ? exclusiveNotes(input) : []), ...hardeningNotes(input)],
  };
}

/** An empty file turns MCP off, so there is one only where exclusive mode approves nothing at all. */
function turnsOff({ mode, approvals, allowsElsewhere }: EmitInput): boolean {
  return mode === "exclusive" && approvals.length === 0 && !allowsElsewhere;
}

function serversFile(input: EmitInput): Emitted["files"] {
  const { mode, platform, provided } = input;
  const isExclusive = mode === "exclusive";
  if (provided.length === 0 && !turnsOff(input)) return [];
  const mcpServers = sortedRecord(provided.map(({ name, definition }) => [name, serverEntry(definition)]));
  const path = isExclusive ? serversPath(platform) : undefined;
  return [{ file: SERVERS_FILE, path, content: jsonText({ mcpServers }) }];
}

function exclusiveNotes(input: EmitInput): Note[] {
  const { approvals, provided } = input;
  if (provided.length === 0 && !turnsOff(input)) {
    return [
      enforcedNote(
        "No approved server can be provided, and an empty managed-mcp.json would turn MCP off, so this platform gets the allowlist alone.",
      ),
    ];
  }
  const providedRules = new Set(provided.map(({ rule }) => rule));
  return [
    enforcedNote(
      "Only the provided servers load, with the variables and headers that their rules name. Plugin servers stop, and so do claude.ai connectors unless hardening keeps them.",
    ),
    ...approvals
      .filter(({ rule }) => !providedRules.has(rule))
      .map(({ rule }) =>
        leftOutNote("exclusive mode loads only provided launches, and this is not one", rule),
      ),
  ];
}
