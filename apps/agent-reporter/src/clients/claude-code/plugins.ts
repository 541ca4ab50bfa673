import { basename, resolve } from "node:path";
import { recordAt, valueAt } from "@ambit/policy/formats";
import { child } from "../../scan/paths.ts";
import { type Places, within } from "../../scan/places.ts";
import type { Definition, Project } from "../client.ts";
import { substitute } from "../shared/definition.ts";
import { type Plugin, readPlugin, splitPluginId } from "../shared/plugin.ts";
import { definitionsIn } from "../shared/server-map.ts";
import { filesInFolders, optionalFiles, projectFiles } from "../shared/sources.ts";
import { dialect } from "./dialect.ts";
import { configFolders, managedSettingsFiles, readJson } from "./locations.ts";

interface EnabledPlugin extends Plugin {
  name: string;
  /** Servers that the marketplace declares for a plugin with no manifest of its own, and where that is recorded. */
  declared?: { path: string; mcpServers: unknown };
}

/** A cached copy may be stale or switched off, so the settings decide. */
export function enabledPlugins(places: Places, projects: Project[]): EnabledPlugin[] {
  const folders = configFolders(places);
  const registries = new Set([
    ...places.relocations("CLAUDE_CODE_PLUGIN_CACHE_DIR"),
    ...places.relocations("CLAUDE_CODE_PLUGIN_SEED_DIR"),
    ...within(folders, "plugins"),
  ]);
  const installed = [...registries].flatMap((registry) => installedPlugins(places, registry));
  const choice = (paths: string[], id: string): unknown =>
    paths
      .map((path) => valueAt(readJson(places, path), "enabledPlugins", id))
      .findLast((value) => value !== undefined);
  const managed = managedSettingsFiles(places);
  const withSettings = projects.filter(({ path, names }) => names.has(".claude") && path !== places.home);

  const enabled = installed.flatMap(({ id, ...plugin }): EnabledPlugin[] => {
    const forced = choice(managed, id);
    const forUser = within(folders, "settings.json").some((path) => choice([path], id));
    if (forced === false) return [];
    if (forced || forUser) return [{ ...plugin, project: undefined }];
    return withSettings
      .filter(({ path }) => (plugin.project ?? path) === path)
      .filter(({ path }) =>
        choice(within([path], ".claude/settings.json", ".claude/settings.local.json"), id),
      )
      .map(({ path }) => ({ ...plugin, project: path }));
  });
  const all = [...enabled, ...skillFolderPlugins(places, withSettings)];
  return [...new Map(all.map((plugin) => [`${plugin.root}\0${plugin.project}`, plugin])).values()];
}

function installedPlugins(places: Places, registry: string): (EnabledPlugin & { id: string })[] {
  const path = child(registry, "installed_plugins.json");
  return Object.entries(recordAt(readJson(places, path), "plugins")).flatMap(([id, installs]) => {
    const { name, marketplace } = splitPluginId(id);
    const market = recordAt(readJson(places, child(registry, "known_marketplaces.json")), marketplace);
    // Version 1 of the file has one install for each id, and version 2 a list.
    return [installs].flat().flatMap((install) => {
      const { installPath, projectPath } = recordAt(install);
      const declarations = recordAt(install, "entryDeclarations");
      const root = liveFolder(market, declarations.relativeSource) ?? installPath;
      if (typeof root !== "string") return [];
      const project = typeof projectPath === "string" ? resolve(projectPath) : undefined;
      return [
        { id, name, root: resolve(root), project, declared: { path, mcpServers: declarations.mcpServers } },
      ];
    });
  });
}

/** A plugin from a marketplace in a local folder runs from that folder, not from the cache. */
function liveFolder(market: Record<string, unknown>, relativeSource: unknown): string | undefined {
  const { installLocation } = market;
  if (valueAt(market, "source", "source") !== "directory") return undefined;
  if (typeof installLocation !== "string" || typeof relativeSource !== "string") return undefined;
  return resolve(installLocation, relativeSource);
}

function skillFolderPlugins(places: Places, projects: Project[]): EnabledPlugin[] {
  const folders = [
    ...optionalFiles(within(configFolders(places), "skills")),
    ...projectFiles(projects, ".claude/skills"),
  ];
  return filesInFolders(places, folders, /^[^.]/)
    .filter(({ path }) => hasManifest(places, path))
    .map(({ path, project }) => ({ name: basename(path), root: path, project }));
}

function hasManifest(places: Places, root: string): boolean {
  return places.files.stat(child(root, ".claude-plugin/plugin.json")) !== undefined;
}

export function pluginServers(places: Places, projects: Project[]): Definition[] {
  return enabledPlugins(places, projects).flatMap((plugin) => {
    const { declared, root, project } = plugin;
    const fromMarketplace =
      declared && !hasManifest(places, root)
        ? definitionsIn(
            dialect,
            { path: declared.path, scope: "plugin", project },
            { mcpServers: recordAt(declared.mcpServers) },
          )
        : [];
    return [
      ...readPlugin(places, dialect, plugin),
      ...fromMarketplace.map((server) => substitute(server, { CLAUDE_PLUGIN_ROOT: root })),
    ].map((server) => ({ ...server, name: `plugin:${plugin.name}:${server.name}` }));
  });
}
