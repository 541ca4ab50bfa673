import { resolve } from "node:path";
import { recordAt, stringsAt, valueAt } from "@ambit/text/formats";
import { child } from "../../scan/paths.ts";
import { type Places, within } from "../../scan/places.ts";
import { isInSharedFile } from "../claude-code/locations.ts";
import type { Client, Definition, Project } from "../client.ts";
import { switchOff } from "../shared/definition.ts";
import type { Dialect } from "../shared/dialect.ts";
import { readPlugin, splitPluginId } from "../shared/plugin.ts";
import { expectedFiles, inAccountAndProjects, projectFiles, readServers } from "../shared/sources.ts";

const TYPES: unknown[] = [undefined, "local", "stdio", "http", "sse"];

const dialect: Dialect = { client: "copilot-cli", keys: [["mcpServers"], []], isOff: () => false };

export const copilotCli: Client = {
  id: "copilot-cli",
  program: { npm: "@github/copilot", homebrew: "copilot-cli" },
  traces: folders,
  knownProjects: (places) =>
    settingsOf(places, folders(places)).flatMap((settings) => [
      ...stringsAt(settings, "trustedFolders"),
      ...stringsAt(settings, "trusted_folders"),
    ]),
  projectMarkers: [".github"],
  precedence: ["project", "user"],
  definitions,
  alsoLoads: isInSharedFile,
  acceptsBorrowed,
  skillFolders: (places, projects) =>
    inAccountAndProjects([places.inHome(".copilot/skills")], projects, ".github/skills"),
};

function folders(places: Places): string[] {
  return places.movable("COPILOT_HOME", ".copilot");
}

function settingsOf(places: Places, inFolders: string[]): unknown[] {
  return within(inFolders, "settings.json", "config.json").map((path) =>
    places.files.readConfig(path, "json", { client: dialect.client }),
  );
}

function definitions(places: Places, projects: Project[]): Definition[] {
  const hasClient = places.existing(folders(places)).length > 0;
  const all = [
    ...readServers(places, dialect, [
      ...expectedFiles(within(folders(places), "mcp-config.json")),
      ...projectFiles(projects, ".github/mcp.json"),
    ]),
    // The rest of `.mcp.json` is listed under Claude Code, which cannot load a bare map.
    ...(hasClient ? bareServers(places, projects) : []),
    ...folders(places)
      .flatMap((folder) => pluginRoots(places, folder))
      .flatMap((root) => readPlugin(places, dialect, { root })),
  ];
  return switchOff(all, ({ name }) => disabledNames(places).has(name));
}

function disabledNames(places: Places): Set<string> {
  return places.files.once(
    "disabled in Copilot CLI",
    () =>
      new Set(settingsOf(places, folders(places)).flatMap((each) => stringsAt(each, "disabledMcpServers"))),
  );
}

/** It takes some entries that Claude Code objects to: a reserved name, the type `local`, or a URL with no type. */
function acceptsBorrowed(places: Places, { name, raw, objection, place }: Definition): boolean {
  if (disabledNames(places).has(name)) return false;
  if (!objection) return true;
  const values = Object.values(recordAt(raw, "env")).concat(raw.args ?? []);
  return (
    objection === place?.dialect.objection?.(raw, name) &&
    TYPES.includes(raw.type) &&
    values.every((value) => typeof value === "string")
  );
}

function bareServers(places: Places, projects: Project[]): Definition[] {
  const isBare = ({ path }: { path: string }): boolean => !places.files.readConfig(path, "json")?.mcpServers;
  return readServers(
    places,
    { ...dialect, isStrictJson: true },
    projectFiles(projects, ".mcp.json").filter(isBare),
  );
}

function pluginRoots(places: Places, folder: string): string[] {
  const [settings] = settingsOf(places, [folder]);
  return Object.entries(recordAt(settings, "enabledPlugins")).flatMap(([id, isEnabled]) => {
    if (!isEnabled) return [];
    const { name, marketplace } = splitPluginId(id);
    const local = valueAt(settings, "extraKnownMarketplaces", marketplace, "source", "path");
    const live = typeof local === "string" ? sourceInMarketplace(places, local, name) : undefined;
    return [live ?? resolve(folder, "installed-plugins", marketplace, name)];
  });
}

/** A plugin from a marketplace in a local folder is not copied. */
function sourceInMarketplace(places: Places, marketplace: string, name: string): string | undefined {
  const listing = [".claude-plugin", ".github/plugin"]
    .map((folder) =>
      places.files.readConfig(child(marketplace, `${folder}/marketplace.json`), "json", { unlisted: true }),
    )
    .flatMap((manifest) => manifest?.plugins)
    .find((plugin) => valueAt(plugin, "name") === name);
  const source = valueAt(listing, "source");
  return typeof source === "string" ? resolve(marketplace, source) : undefined;
}
