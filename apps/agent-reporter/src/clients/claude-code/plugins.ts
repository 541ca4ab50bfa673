import { basename, resolve } from "node:path";
import { recordAt, valueAt } from "@ambit/text/formats";
import { child } from "../../scan/paths.ts";
import { type Places, within } from "../../scan/places.ts";
import type { Definition, Project } from "../client.ts";
import { substitute } from "../shared/definition.ts";
import { type Plugin, readPlugin, splitPluginId } from "../shared/plugin.ts";
import { definitionsIn } from "../shared/server-map.ts";
import { filesInFolders, optionalFiles, projectFiles } from "../shared/sources.ts";
import { dialect } from "./dialect.ts";
import { configFolders, managedSettingsFiles, PROJECT_SETTINGS, readJson } from "./locations.ts";

const MANIFEST = ".claude-plugin/plugin.json";

interface EnabledPlugin extends Plugin {
  name: string;
  /** What `${CLAUDE_PLUGIN_DATA}` stands for. */
  dataFolder: string;
  /** Servers that the marketplace declares for a plugin with no manifest of its own, and where that is recorded. */
  declared?: { path: string; mcpServers: unknown };
}

function ownRegistries(places: Places): string[] {
  return [...places.relocations("CLAUDE_CODE_PLUGIN_CACHE_DIR"), ...within(configFolders(places), "plugins")];
}

/** A plugin from a seed or from a folder of skills keeps its data in the account's own registry. */
function dataFolderOf(places: Places, id: string, registry = ""): string {
  const own = ownRegistries(places);
  return resolve(own.includes(registry) ? registry : (own[0] ?? ""), "data", id.replace(/[^\w-]/g, "-"));
}

/** A cached copy may be stale or switched off, so the settings decide. */
function enabledPlugins(places: Places, projects: Project[]): EnabledPlugin[] {
  const folders = configFolders(places);
  const registries = new Set([
    ...ownRegistries(places),
    ...places.relocations("CLAUDE_CODE_PLUGIN_SEED_DIR"),
  ]);
  const installed = [...registries].flatMap((registry) => installedPlugins(places, registry));
  const choicesIn = (paths: string[]): Map<string, unknown> =>
    new Map(paths.flatMap((path) => Object.entries(recordAt(readJson(places, path), "enabledPlugins"))));
  const managed = choicesIn(managedSettingsFiles(places));
  const users = within(folders, "settings.json").map((path) => choicesIn([path]));
  const withSettings = projects.filter(({ path, names }) => names.has(".claude") && path !== places.home);
  const byProject = withSettings.map(({ path }) => ({
    path,
    choices: choicesIn(within([path], ...PROJECT_SETTINGS)),
  }));

  const enabled = installed.flatMap(({ id, ...plugin }): EnabledPlugin[] => {
    if (managed.get(id) === false) return [];
    if ([managed, ...users].some((choices) => choices.get(id))) return [{ ...plugin, project: undefined }];
    return byProject
      .filter(({ path, choices }) => (plugin.project ?? path) === path && choices.get(id))
      .map(({ path }) => ({ ...plugin, project: path }));
  });
  const all = [...enabled, ...skillFolderPlugins(places, withSettings)];
  return [...new Map(all.map((plugin) => [`${plugin.root}\0${plugin.project}`, plugin])).values()];
}

export function pluginRoots(places: Places, projects: Project[]): string[] {
  return places.files.once("plugin roots", () => [
    ...new Set(enabledPlugins(places, projects).map(({ root }) => root)),
  ]);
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
      return {
        id,
        name: nameInManifest(places, root) ?? name,
        root: resolve(root),
        dataFolder: dataFolderOf(places, id, registry),
        project,
        declared: { path, mcpServers: declarations.mcpServers },
      };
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
    .map(({ path, project }) => {
      const name = nameInManifest(places, path) ?? basename(path);
      return { name, root: path, dataFolder: dataFolderOf(places, `${name}@skills-dir`), project };
    });
}

/** Its servers go by this name, also in a denylist, whatever its marketplace or its folder calls it. */
function nameInManifest(places: Places, root: string): string | undefined {
  const { name } = readJson(places, child(root, MANIFEST));
  return typeof name === "string" ? name : undefined;
}

function hasManifest(places: Places, root: string): boolean {
  return places.files.stat(child(root, MANIFEST)) !== undefined;
}

export function pluginServers(places: Places, projects: Project[]): Definition[] {
  return enabledPlugins(places, projects).flatMap((plugin) => {
    const { declared, root, project } = plugin;
    const placeholders = { CLAUDE_PLUGIN_ROOT: root, CLAUDE_PLUGIN_DATA: plugin.dataFolder };
    const fromMarketplace =
      declared && !hasManifest(places, root)
        ? definitionsIn(
            dialect,
            { path: declared.path, scope: "plugin", project },
            { mcpServers: recordAt(declared.mcpServers) },
          )
        : [];
    return [
      ...readPlugin(places, dialect, { ...plugin, placeholders }),
      ...fromMarketplace.map((server) => substitute(server, placeholders)),
    ].map((server) => ({ ...server, name: `plugin:${plugin.name}:${server.name}` }));
  });
}
