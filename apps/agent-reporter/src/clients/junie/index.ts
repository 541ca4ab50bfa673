import { usualDialect } from "../shared/dialect.ts";
import { simpleClient } from "../shared/simple-client.ts";
import { expectedFiles } from "../shared/sources.ts";

export const junie = simpleClient({
  dialect: usualDialect("junie"),
  program: { npm: "@jetbrains/junie-cli" },
  accountFiles: (places) => expectedFiles([places.inHome(".junie/mcp/mcp.json")]),
  projectFiles: [".junie/mcp/mcp.json"],
});
