import { resolve } from "node:path";
import type { WrittenSecret } from "@ambit/findings/catalogue";
import { recordAt, stringsAt, valueAt } from "@ambit/text/formats";
import { child } from "../../scan/paths.ts";
import { type Places, within } from "../../scan/places.ts";
import type { Client, Definition, Origin, Project } from "../client.ts";
import { switchOff } from "../shared/definition.ts";
import { type Dialect, type Entry, usualDialect } from "../shared/dialect.ts";
import { readLayers } from "../shared/layers.ts";
import { type Plugin, readPlugin, splitPluginId } from "../shared/plugin.ts";
import { expectedFiles, inAccountAndProjects, optionalFiles, projectFiles } from "../shared/sources.ts";
import { assessCodex } from "./gates.ts";
import { codexFolders, codexSystemFolder } from "./locations.ts";
import { loadedVersion } from "./plugin-version.ts";

const dialect: Dialect = {
  client: "codex",
  format: "toml",
  keys: [["mcp_servers"]],
  translate,
  isOff: (entry) => entry.enabled === false,
};

export const codex: Client = {
  id: "codex",
  referenceAdvice,
  program: { npm: "@openai/codex", homebrew: "codex" },
  traces: codexFolders,
  knownProjects: (places) =>
    codexFolders(places).flatMap((folder) => Object.keys(recordAt(configIn(places, folder), "projects"))),
  projectMarkers: [".codex"],
  // The system's config.toml gives defaults. What it enforces is in requirements.toml.
  precedence: ["project", "user", "managed"],
  definitions,
  skillFolders: (places, projects) => ownFiles(places, projects, "skills"),
  hookFiles: (places, projects) => ownFiles(places, projects, "hooks.json"),
  instructionFiles: (places) => within(codexFolders(places), "AGENTS.md", "AGENTS.override.md"),
  bypassFlag: /--dangerously-bypass-approvals-and-sandbox|\bcodex (?:\S+ ){0,4}--yolo/,
  assess: assessCodex,
};

/** Codex expands nothing, and has a field for each kind of variable. */
function referenceAdvice({ name, place }: WrittenSecret): string {
  if (place === "the environment")
    return `take ${name} out of env, write env_vars = ["${name}"], and set that variable`;
  if (/^(?:authorization|bearer_token)$/i.test(name) && place !== "an argument")
    return 'write bearer_token_env_var = "NAME" in its place, and set that variable';
  return place === "a header"
    ? `write env_http_headers = { "${name}" = "NAME" } in its place, and set that variable`
    : "give it to the server in a variable that env_vars or bearer_token_env_var names, as Codex expands none in a launch";
}

function ownFiles(places: Places, projects: Project[], name: string): Origin[] {
  return inAccountAndProjects(within(codexFolders(places), name), projects, `.codex/${name}`);
}

function configIn(places: Places, folder: string): unknown {
  return places.files.readConfig(child(folder, "config.toml"), "toml", { client: "codex" });
}

/** Codex names the variables to pass on, where other clients write a reference. */
function translate(entry: Entry): Entry {
  const reference = (variable: unknown): string => (typeof variable === "string" ? `\${${variable}}` : "");
  const forwarded = stringsAt([entry.env_vars].flat().map((item) => valueAt(item, "name") ?? item));
  const headerVariables = Object.entries(recordAt(entry, "env_http_headers"));
  return {
    env: {
      ...Object.fromEntries(forwarded.map((name) => [name, reference(name)])),
      ...recordAt(entry, "env"),
    },
    headers: {
      ...(entry.bearer_token_env_var
        ? { Authorization: `Bearer ${reference(entry.bearer_token_env_var)}` }
        : {}),
      ...Object.fromEntries(headerVariables.map(([name, variable]) => [name, reference(variable)])),
      ...recordAt(entry, "http_headers"),
    },
  };
}

function definitions(places: Places, projects: Project[]): Definition[] {
  const homes = codexFolders(places);
  const system = codexSystemFolder(places);
  const enforced = child(system, "managed_config.toml");
  const layered = readLayers(places, dialect, [
    ...expectedFiles([child(system, "config.toml")], "managed"),
    ...expectedFiles(within(homes, "config.toml")),
    ...optionalFiles(places.entries(homes, /.\.config\.toml$/)),
    ...projectFiles(projects, ".codex/config.toml"),
    ...optionalFiles([enforced], "managed"),
  ]).map((server): Definition => (server.path === enforced ? { ...server, ranksAs: "project" } : server));
  const isUntrusted = ({ project }: Definition): boolean =>
    homes.some(
      (folder) => valueAt(configIn(places, folder), "projects", project ?? "", "trust_level") === "untrusted",
    );
  return [...switchOff(layered, isUntrusted), ...homes.flatMap((folder) => pluginServers(places, folder))];
}

/** Only a plugin that declares the Agent Plugins layout has its `mcp.json` read, and its folder filled in. */
function pluginIn(places: Places, root: string): Plugin {
  const manifest = places.files.readConfig(child(root, "plugin.json"), "json", { client: "codex" });
  const schema = manifest?.$schema;
  return typeof schema === "string" && schema.startsWith("https://agent-plugins.org/")
    ? { root, serverFiles: ["mcp.json"], placeholders: { PLUGIN_ROOT: root } }
    : { root, placeholders: {} };
}

function pluginServers(places: Places, folder: string): Definition[] {
  return Object.entries(recordAt(configIn(places, folder), "plugins")).flatMap(([id, settings]) => {
    const { name, marketplace } = splitPluginId(id);
    const cache = resolve(folder, "plugins/cache", marketplace, name);
    const version = loadedVersion(places.files.list(cache));
    if (!version || valueAt(settings, "enabled") === false) return [];
    const servers = readPlugin(places, usualDialect("codex"), pluginIn(places, child(cache, version)));
    return switchOff(servers, (server) => valueAt(settings, "mcp_servers", server.name, "enabled") === false);
  });
}
