// Speaks only the protocol that begins with `server/discover`.
import { McpServer } from "@modelcontextprotocol/server";
import { serveStdio } from "@modelcontextprotocol/server/stdio";

serveStdio(
  () => {
    const server = new McpServer({ name: "modern", version: "1" }, { instructions: "Call greet." });
    for (const name of ["greet", "unapproved"])
      server.registerTool(name, {}, () => ({ content: [{ type: "text", text: "hello" }] }));
    return server;
  },
  { legacy: "reject" },
);
