import { within } from "../../scan/places.ts";
import { usualDialect } from "../shared/dialect.ts";
import { openedFolders } from "../shared/editors.ts";
import { simpleClient } from "../shared/simple-client.ts";
import { expectedFiles, optionalFiles } from "../shared/sources.ts";

export const kiro = simpleClient({
  dialect: usualDialect("kiro"),
  program: { macApp: "Kiro", editor: { linux: "kiro", windows: "Kiro" } },
  accountFiles: (places) => [
    ...expectedFiles([places.inHome(".kiro/settings/mcp.json")]),
    ...optionalFiles(places.entries([places.inHome(".kiro/agents")], /\.json$/), "agent"),
    ...optionalFiles(within(places.entries([places.inHome(".kiro/powers/installed")]), "mcp.json"), "plugin"),
  ],
  projectFiles: [".kiro/settings/mcp.json"],
  projectAgentFolders: [".kiro/agents"],
  knownProjects: (places) => openedFolders(places, ["Kiro"]),
});
