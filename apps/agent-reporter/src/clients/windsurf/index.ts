import { usualDialect } from "../shared/dialect.ts";
import { openedFolders } from "../shared/editors.ts";
import { simpleClient } from "../shared/simple-client.ts";
import { expectedFiles, optionalFiles } from "../shared/sources.ts";

export const windsurf = simpleClient({
  dialect: usualDialect("windsurf"),
  program: { macApp: "Windsurf", editor: { linux: "windsurf", windows: "Windsurf" } },
  accountFiles: (places) => [
    ...expectedFiles([places.inHome(".codeium/windsurf/mcp_config.json")]),
    ...optionalFiles([
      places.inHome(".codeium/windsurf-next/mcp_config.json"),
      places.inHome(".codeium/mcp_config.json"),
      ...places.inConfig("devin/mcp_config.json"),
      ...places.inConfig("devin/config.json"),
    ]),
  ],
  projectFiles: [".devin/mcp_config.json", ".devin/mcp_config.local.json", ".devin/config.json"],
  knownProjects: (places) => openedFolders(places, ["Windsurf"]),
});
