import { valueAt } from "@ambit/text/formats";
import type { Places } from "../../scan/places.ts";
import type { Client, Definition } from "../client.ts";
import { hasLaunch } from "../shared/definition.ts";
import type { Dialect } from "../shared/dialect.ts";
import { readLayers } from "../shared/layers.ts";
import { inAccountAndProjects } from "../shared/sources.ts";
import { assessOpencode } from "./gates.ts";
import { FILES, opencodeFiles } from "./locations.ts";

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
  launchKeys: () => ({ command: undefined, args: ["command"], env: ["environment"] }),
  objection: (entry) =>
    typeof entry.command === "string"
      ? "its `command` must be a list that holds the arguments too"
      : undefined,
};

/** A release denies a name with a statement, and for version 1 with a switch beside it. */
function isDeniedByRelease(places: Places, { scope, path, name }: Definition): boolean {
  if (scope !== "managed") return false;
  const statements = valueAt(places.files.readConfig(path, "json", { client: dialect.client }), "policies");
  return (
    Array.isArray(statements) &&
    statements.some(
      (each) =>
        valueAt(each, "action") === "mcp.use" &&
        valueAt(each, "effect") === "deny" &&
        [name, "*"].some((resource) => valueAt(each, "resource") === resource),
    )
  );
}

export const opencode: Client = {
  id: "opencode",
  referenceAdvice: "write {env:NAME} in its place",
  program: { npm: "opencode-ai", homebrew: "opencode" },
  traces: (places) => [...places.inConfig("opencode"), places.inHome(".local/share/opencode")],
  projectMarkers: [...FILES, ".opencode"],
  precedence: ["managed", "project", "user"],
  definitions: (places, projects) =>
    readLayers(places, dialect, opencodeFiles(places, projects), (entry) => isDeniedByRelease(places, entry)),
  skillFolders: (places, projects) =>
    inAccountAndProjects(places.inConfig("opencode/skills"), projects, ".opencode/skills"),
  instructionFiles: (places) => [
    ...places.inConfig("opencode/AGENTS.md"),
    places.inHome(".claude/CLAUDE.md"),
  ],
  assess: assessOpencode,
};
