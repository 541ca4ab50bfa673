import { within } from "../../scan/places.ts";
import type { Client } from "../client.ts";
import { usualDialect } from "../shared/dialect.ts";
import { openedFolders } from "../shared/editors.ts";
import { readPlugin } from "../shared/plugin.ts";
import { simpleClient } from "../shared/simple-client.ts";
import { expectedFiles } from "../shared/sources.ts";

const dialect = usualDialect("cursor");

const configured = simpleClient({
  dialect,
  program: { macApp: "Cursor", editor: { linux: "cursor", windows: "cursor" } },
  accountFiles: (places) => expectedFiles([places.inHome(".cursor/mcp.json")]),
  projectFiles: [".cursor/mcp.json"],
  knownProjects: (places) => openedFolders(places, ["Cursor"]),
});

export const cursor: Client = {
  ...configured,
  definitions(places, projects) {
    const plugins = [places.inHome(".cursor/plugins")];
    // cache/<marketplace>/<plugin>/<revision>
    const cached = places.entries(places.entries(places.entries(within(plugins, "cache"))));
    const roots = [...places.entries(within(plugins, "local")), ...cached];
    return [
      ...configured.definitions(places, projects),
      ...roots.flatMap((root) =>
        readPlugin(places, dialect, { root, serverFiles: [".mcp.json", "mcp.json"] }),
      ),
    ];
  },
};
