import { spawn } from "node:child_process";
import { once } from "node:events";
import { copyFileSync, existsSync, mkdirSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { onTestFinished } from "vitest";
import { createMachine, type Machine, repositoryRoot } from "../../support/isolation.ts";

export const ambit = join(repositoryRoot, "node_modules/.bin/ambit");
export const testServer = join(import.meta.dirname, "test-server.mjs");

/** A scratch home with a copy of the test server in `~/server`, which serves the files of `~/work/notes`. */
export function scratchMachine() {
  const machine = createMachine();
  onTestFinished(() => machine.remove());
  machine.write("home/work/notes/todo.txt", "Water the plants.");
  const script = join(machine.home, "server/server.mjs");
  mkdirSync(join(machine.home, "server"));
  copyFileSync(testServer, script);
  return { ...machine, script, server: ["node", script, join(machine.home, "work/notes")] };
}

/** A client that sends exactly the lines it is given, and keeps exactly the lines it gets. */
export function startClient(
  [command = "", ...args]: string[],
  options: { env: NodeJS.ProcessEnv; cwd: string },
) {
  const child = spawn(command, args, { cwd: options.cwd, env: { PATH: process.env.PATH, ...options.env } });
  const exited = once(child, "close").then(([code]) => code);
  const waiting = new Map<unknown, (message: any) => void>();
  let lastId = 0;
  child.stdin.on("error", () => {});
  child.stderr.on("data", (chunk) => {
    client.stderr += chunk;
  });
  createInterface({ input: child.stdout }).on("line", (line) => {
    client.lines.push(line);
    const message = JSON.parse(line);
    if (!message.method) waiting.get(message.id)?.(message);
  });
  const client = {
    child,
    exited,
    stderr: "",
    lines: [] as string[],
    send: (line: string) => child.stdin.write(`${line}\n`),
    exchange(line: string, id: unknown) {
      const answer = new Promise<any>((resolve) => waiting.set(id, resolve));
      client.send(line);
      return Promise.race([answer, exited.then(() => Promise.reject(new Error(client.stderr)))]);
    },
    request(method: string, params: object = {}, id: unknown = ++lastId) {
      return client.exchange(JSON.stringify({ jsonrpc: "2.0", id, method, params }), id);
    },
    async initialize() {
      const clientInfo = { name: "test", version: "1" };
      const { result } = await client.request("initialize", {
        protocolVersion: "2025-11-25",
        capabilities: {},
        clientInfo,
      });
      client.send('{"jsonrpc":"2.0","method":"notifications/initialized"}');
      return result;
    },
    async call(name: string, values: object = {}) {
      const { result, error } = await client.request("tools/call", { name, arguments: values });
      return error ? { error: error.message } : { text: result.content[0].text, isError: result.isError };
    },
    async toolNames(cursor?: string): Promise<string[]> {
      const { result } = await client.request("tools/list", { cursor });
      const rest = result.nextCursor ? await client.toolNames(result.nextCursor) : [];
      return [...result.tools.map((tool: any) => tool.name), ...rest];
    },
    stop() {
      child.stdin.end();
      return exited;
    },
  };
  onTestFinished(async () => {
    child.stdin.end();
    child.kill();
    await exited;
  });
  return client;
}

let files = 0;

export function guardCommand(machine: Machine, file: unknown, server: string[]) {
  return [ambit, "guard", "--policy", machine.write(`rules-${++files}.yaml`, file), "--", ...server];
}

export function startGuard(machine: Machine, file: unknown, server: string[], env: NodeJS.ProcessEnv = {}) {
  return startClient(guardCommand(machine, file, server), {
    cwd: join(machine.home, "work"),
    env: { HOME: machine.home, AMBIT_STATE_DIR: join(machine.root, "state"), ...env },
  });
}

export function spooled(machine: Machine, name = "events.jsonl") {
  const path = join(machine.home, ".ambit/guard/spool", name);
  const lines = existsSync(path) ? readFileSync(path, "utf8").split("\n") : [];
  return lines.filter(Boolean).map((line) => JSON.parse(line));
}

/** The command lines of the live processes that hold `text`. Linux only. */
export function processesWith(text: string) {
  return readdirSync("/proc").flatMap((pid) => {
    try {
      const command = readFileSync(`/proc/${pid}/cmdline`, "utf8");
      return /^\d+$/.test(pid) && command.includes(text) ? [command] : [];
    } catch {
      return [];
    }
  });
}
