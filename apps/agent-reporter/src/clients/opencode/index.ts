import { type Places, within } from "../../scan/places.ts";
import type { Client, Project } from "../client.ts";
import { hasLaunch } from "../shared/definition.ts";
import type { Dialect } from "../shared/dialect.ts";
import { readLayers } from "../shared/layers.ts";
import { expectedFiles, optionalFiles, projectFiles, type ServerFile } from "../shared/sources.ts";

const FILES = ["opencode.json", "opencode.jsonc"];

/** Version 1 keeps servers under `mcp`; version 2 under `mcp.servers`, beside `mcp.timeout`. */
const dialect: Dialect = {
  client: "opencode",
  keys: [["mcp"], ["mcp", "servers"]],
  isServer: (name, entry) => !["servers", "timeout"].includes(name) || hasLaunch(entry),
  translate(entry) {
    const env = entry.environment ?? entry.env;
    return Array.isArray(entry.command)
      ? { command: entry.command[0], args: entry.command.slice(1), env }
      : { env };
  },
  objection: (entry) =>
    typeof entry.command === "string"
      ? "its `command` must be a list that holds the arguments too"
      : undefined,
};

export const opencode: Client = {
  id: "opencode",
  program: { npm: "opencode-ai", homebrew: "opencode" },
  traces: (places) => [...places.inConfig("opencode"), places.inHome(".local/share/opencode")],
  projectMarkers: [...FILES, ".opencode"],
  precedence: ["managed", "project", "user"],
  definitions: (places, projects) => readLayers(places, dialect, opencodeFiles(places, projects)),
};

/** Weakest first. */
export function opencodeFiles(places: Places, projects: Project[]): ServerFile[] {
  return [
    ...optionalFiles(places.inConfig("opencode/config.json")),
    ...expectedFiles(places.inConfig("opencode/opencode.json")),
    ...optionalFiles(otherUserFiles(places)),
    ...projectFiles(projects, ...FILES, ...FILES.map((name) => `.opencode/${name}`)),
    ...optionalFiles(
      within([places.systemFolder({ linux: "opencode", macos: "opencode", windows: "opencode" })], ...FILES),
      "managed",
    ),
  ];
}

function otherUserFiles(places: Places): string[] {
  return [
    ...places.inConfig("opencode/opencode.jsonc"),
    ...places.relocations("OPENCODE_CONFIG"),
    ...within(places.movable("OPENCODE_CONFIG_DIR", ".opencode"), ...FILES),
  ];
}
