import { isRecord, parseConfig, valueAt } from "@ambit/policy/formats";
import { type Places, within } from "../../scan/places.ts";
import type { Definition, Origin, Project } from "../client.ts";
import { definitionsIn } from "../shared/server-map.ts";
import { filesInFolders, optionalFiles, projectFiles } from "../shared/sources.ts";
import { dialect } from "./dialect.ts";
import { configFolders, managedFolder } from "./locations.ts";

const MAX_DEPTH = 4;

/** Servers that an agent defines in its front matter. A bare name there only refers to one defined elsewhere. */
export function agentServers(places: Places, projects: Project[]): Definition[] {
  let folders = [
    ...optionalFiles(within(configFolders(places), "agents")),
    ...optionalFiles(within([managedFolder(places)], ".claude/agents")),
    ...projectFiles(projects, ".claude/agents"),
  ];
  const agents: Origin[][] = [];
  for (let depth = 0; depth < MAX_DEPTH; depth++) {
    const entries = filesInFolders(places, folders, /^[^.]/);
    agents.push(entries.filter(({ path }) => path.endsWith(".md")));
    folders = entries.filter(({ path }) => !path.endsWith(".md") && places.files.realPath(path) === path);
  }
  return agents.flat().flatMap((agent) => serversOf(places, { ...agent, scope: "agent" }));
}

function serversOf(places: Places, agent: Origin): Definition[] {
  const { files } = places;
  if (!places.claim(`agent ${agent.path}`)) return [];
  const text = files.readText(agent.path, { client: "claude-code" }) ?? "";
  const end = text.startsWith("---") ? text.indexOf("\n---") : -1;
  const frontMatter = text.slice(0, end + 1);
  // Only this key is parsed: descriptions are often not valid YAML, and the client tolerates that.
  const start = frontMatter.search(/^mcpServers:/m);
  if (start === -1) return [];
  const length = frontMatter.slice(start).search(/\n[A-Za-z]/);
  const parsed = parseConfig(
    frontMatter.slice(start, length === -1 ? undefined : start + length + 1),
    "yaml",
  );
  if ("error" in parsed) {
    files.note(agent.path, {
      status: "invalid",
      detail: `Its mcpServers cannot be parsed: ${parsed.error.cause}.`,
    });
    return [];
  }
  return [valueAt(parsed.value, "mcpServers")]
    .flat()
    .filter(isRecord)
    .flatMap((mcpServers) => definitionsIn(dialect, agent, { mcpServers }));
}
