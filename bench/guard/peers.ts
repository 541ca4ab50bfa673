import { type ChildProcess, execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { Agent, request } from "node:http";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { text } from "node:stream/consumers";
import { setTimeout } from "node:timers/promises";
import { freePort } from "../../scripts/postgres.mjs";

/** An initialised connection. `call` resolves to the answer's text. */
export type Peer = { pid: number; call(params: object): Promise<string>; stop(): Promise<unknown> };

export const echoServer = [process.execPath, join(import.meta.dirname, "echo-server.cjs")];
const baseline = join(import.meta.dirname, "baseline");
const hello = {
  protocolVersion: "2025-11-25",
  capabilities: {},
  clientInfo: { name: "bench", version: "1" },
};
let lastId = 0;

function message(method: string, params: object): string {
  return JSON.stringify({ jsonrpc: "2.0", id: ++lastId, method, params });
}

function toPeer(child: ChildProcess, exchange: (body: string) => Promise<string>): Peer {
  return {
    pid: child.pid ?? 0,
    call: (params) => exchange(message("tools/call", params)),
    stop: () => (child.kill() ? once(child, "exit") : Promise.resolve()),
  };
}

export async function startStdio([command = "", ...args]: string[], home: string): Promise<Peer> {
  const child = spawn(command, args, {
    env: { PATH: process.env.PATH, HOME: home },
    stdio: ["pipe", "pipe", "inherit"],
  });
  const lines = createInterface({ input: child.stdout })[Symbol.asyncIterator]();
  async function exchange(body: string): Promise<string> {
    child.stdin.write(`${body}\n`);
    const { value, done } = await lines.next();
    if (done) throw new Error(`${command} ended early.`);
    return value;
  }
  await exchange(message("initialize", hello));
  return toPeer(child, exchange);
}

export async function startSupergateway(): Promise<Peer> {
  const program = join(baseline, "node_modules/supergateway/dist/index.js");
  if (!existsSync(program))
    execFileSync("npm", ["ci", "--ignore-scripts"], { cwd: baseline, stdio: "ignore" });
  const port = await freePort();
  const server = echoServer.map((word) => JSON.stringify(word)).join(" ");
  const options = `--outputTransport streamableHttp --stateful --logLevel none --port ${port}`.split(" ");
  const child = spawn(process.execPath, [
    "-r",
    join(baseline, "loopback.cjs"),
    program,
    "--stdio",
    server,
    ...options,
  ]);
  const agent = new Agent({ keepAlive: true });
  const headers: Record<string, string> = {
    "content-type": "application/json",
    accept: "application/json, text/event-stream",
  };
  async function exchange(body: string): Promise<string> {
    const [answer] = await once(
      request({ host: "127.0.0.1", port, path: "/mcp", method: "POST", agent, headers }).end(body),
      "response",
    );
    headers["mcp-session-id"] ??= answer.headers["mcp-session-id"];
    return text(answer);
  }
  while (!(await exchange(message("initialize", hello)).catch(() => false))) {
    if (child.exitCode !== null) throw new Error("supergateway ended early.");
    await setTimeout(100);
  }
  return toPeer(child, exchange);
}
