import { within } from "../../scan/places.ts";
import { usualDialect } from "../shared/dialect.ts";
import { simpleClient } from "../shared/simple-client.ts";
import { expectedFiles, optionalFiles } from "../shared/sources.ts";

export const amazonQ = simpleClient({
  dialect: usualDialect("amazon-q"),
  program: { macApp: "Amazon Q", extension: "amazonwebservices.amazon-q-vscode" },
  accountFiles(places) {
    const folder = [places.inHome(".aws/amazonq")];
    return [
      ...expectedFiles(within(folder, "mcp.json")),
      ...optionalFiles(within(folder, "default.json")),
      ...optionalFiles(places.entries(within(folder, "agents", "cli-agents"), /\.json$/), "agent"),
    ];
  },
  projectFiles: [".amazonq/mcp.json", ".amazonq/default.json"],
  projectAgentFolders: [".amazonq/agents", ".amazonq/cli-agents"],
});
