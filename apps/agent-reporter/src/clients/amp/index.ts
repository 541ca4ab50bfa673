import { within } from "../../scan/places.ts";
import { simpleClient } from "../shared/simple-client.ts";
import { expectedFiles, optionalFiles } from "../shared/sources.ts";

export const amp = simpleClient({
  dialect: { client: "amp", keys: [["amp.mcpServers"]] },
  program: { npm: "@sourcegraph/amp", extension: "sourcegraph.amp" },
  accountFiles(places) {
    const folders = [
      ...places.inConfig("amp"),
      ...(places.platform === "windows" ? places.inAppData("amp") : []),
    ];
    return [
      ...expectedFiles(within(folders, "settings.json")),
      ...optionalFiles(within(folders, "settings.jsonc")),
    ];
  },
  projectFiles: [".amp/settings.json", ".amp/settings.jsonc"],
});
