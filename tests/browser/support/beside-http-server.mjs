// Runs under `isolated`: `PORT COMMAND...` serves MCP on that port while the command runs, then prints as JSON what
// the command printed and each Authorization header that arrived.
import { execFile } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { promisify } from "node:util";

const [port, program, ...args] = process.argv.slice(2);
const authorizations = new Set();

function answerTo({ method, params }) {
  if (method === "tools/list") return { result: { tools: [] } };
  if (method !== "initialize") return { error: { code: -32601, message: "Method not found" } };
  const serverInfo = { name: "docs", version: "1.0.0" };
  return { result: { protocolVersion: params.protocolVersion, capabilities: { tools: {} }, serverInfo } };
}

const server = createServer(async (request, response) => {
  authorizations.add(request.headers.authorization);
  if (request.method !== "POST") return response.writeHead(405).end();
  const message = await json(request);
  if (message.id === undefined) return response.writeHead(202).end();
  response.writeHead(200, { "content-type": "application/json" });
  return response.end(JSON.stringify({ jsonrpc: "2.0", id: message.id, ...answerTo(message) }));
});
await once(server.listen(Number(port), "127.0.0.1").unref(), "listening");

const { stdout } = await promisify(execFile)(program, args);
console.log(JSON.stringify({ stdout, authorizations: [...authorizations] }));
