import { resolve } from "node:path";
import { isRecord, recordAt } from "@ambit/text/formats";
import { child } from "../../scan/paths.ts";
import type { Places } from "../../scan/places.ts";
import type { Definition, Origin } from "../client.ts";
import { substitute } from "./definition.ts";
import type { Dialect } from "./dialect.ts";
import { definitionsIn } from "./server-map.ts";

export interface Plugin {
  root: string;
  project?: string;
  /** Read without being declared. `.mcp.json` unless stated. */
  serverFiles?: string[];
  /** What the client fills in. The plugin's folder unless stated. */
  placeholders?: Record<string, string>;
}

const MANIFESTS = [
  ".claude-plugin/plugin.json",
  ".codex-plugin/plugin.json",
  ".cursor-plugin/plugin.json",
  ".github/plugin/plugin.json",
  "plugin.json",
];

/** A plugin in the layout that Claude Code began and other clients follow: `.mcp.json`, and its manifest's servers. */
export function readPlugin(places: Places, clientDialect: Dialect, plugin: Plugin): Definition[] {
  const { root, project, serverFiles = [".mcp.json"], placeholders = { CLAUDE_PLUGIN_ROOT: root } } = plugin;
  const dialect: Dialect = { ...clientDialect, format: "json", keys: [["mcpServers"], []] };
  const read = (path: string): unknown => places.files.readConfig(path, "json", { client: dialect.client });
  const originAt = (path: string): Origin => ({ path, scope: "plugin", project });

  const manifest = MANIFESTS.map((name) => child(root, name)).find(read);
  const declared = manifest ? [recordAt(read(manifest)).mcpServers].flat() : [];
  const paths = [...serverFiles, ...declared.filter((item) => typeof item === "string")].map((path) =>
    resolve(root, path),
  );
  const inFiles = [...new Set(paths)]
    .filter((path) => !/\.(mcpb|dxt)$/.test(path))
    .flatMap((path) => definitionsIn(dialect, originAt(path), read(path)));
  const inline = declared
    .filter(isRecord)
    .flatMap((mcpServers) => definitionsIn(dialect, originAt(manifest ?? root), { mcpServers }));
  return [...inFiles, ...inline].map((definition) => substitute(definition, placeholders));
}

/** Splits `name@marketplace`. */
export function splitPluginId(id: string): { name: string; marketplace: string } {
  const at = id.lastIndexOf("@");
  return at > 0 ? { name: id.slice(0, at), marketplace: id.slice(at + 1) } : { name: id, marketplace: "" };
}
