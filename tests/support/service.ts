import { type ChildProcess, execFile, spawn } from "node:child_process";
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { API_PREFIX } from "@ambit/schema";
import { repositoryRoot } from "./isolation.ts";

const serverProgram = join(repositoryRoot, "node_modules/.bin/ambit-server");

function launch(program: string, env: Record<string, string>) {
  const child = spawn(process.execPath, [program], { env, stdio: ["ignore", "pipe", "pipe"] });
  let output = "";
  const serving = new Promise<string>((resolve, reject) => {
    child.stderr.on("data", (chunk) => (output += chunk));
    child.stdout.on("data", (chunk) => {
      output += chunk;
      const url = /serving at (\S+)\n/.exec(output)?.[1];
      if (url) resolve(url);
    });
    child.on("close", (code) => reject(new Error(`ambit-server exited with ${code}:\n${output}`)));
  });
  return { child, serving, output: () => output };
}

async function end(child: ChildProcess, signal: NodeJS.Signals) {
  if (child.exitCode !== null || child.signalCode !== null) return;
  child.kill(signal);
  await once(child, "exit");
}

/**
 * The built `ambit-server` on a free loopback port, with its own data folder unless `settings` names one or a
 * database. It does not use vitest, so a script that runs under `isolated` can start it too.
 */
export async function startService(settings: Record<string, string> = {}, program = serverProgram) {
  const scratch = mkdtempSync(join(tmpdir(), "ambit-service-"));
  const token = settings.AMBIT_BOOTSTRAP_TOKEN ?? randomBytes(24).toString("hex");
  const env = { AMBIT_PORT: "0", AMBIT_DATA_DIR: scratch, AMBIT_BOOTSTRAP_TOKEN: token, ...settings };
  let running = launch(program, env);
  const url = await running.serving.catch((error) => {
    rmSync(scratch, { recursive: true, force: true });
    throw error;
  });

  /** As the bootstrap admin. `route` is written as in `GET /devices?limit=5`. */
  function send(route: string, body?: unknown) {
    const [method, path] = route.split(" ");
    const headers = {
      authorization: `Bearer ${token}`,
      ...(body === undefined ? {} : { "content-type": "application/json" }),
    };
    return fetch(`${url}${API_PREFIX}${path}`, { method, headers, body: JSON.stringify(body) });
  }

  return {
    url,
    token,
    dataDirectory: env.AMBIT_DATA_DIR,
    /** All that it has printed, such as the one-time link. */
    output: () => running.output(),
    pid: () => running.child.pid,
    send,
    /** The JSON answer. Throws on any other than a 2xx. */
    async call(route: string, body?: unknown): Promise<any> {
      const response = await send(route, body);
      if (!response.ok) throw new Error(`${route} answered ${response.status}: ${await response.text()}`);
      return response.json();
    },
    /** Keeps the data, for `restart`. */
    stop: (signal: NodeJS.Signals = "SIGTERM") => end(running.child, signal),
    /** On the same port. */
    async restart() {
      await end(running.child, "SIGTERM");
      running = launch(program, { ...env, AMBIT_PORT: new URL(url).port });
      await running.serving;
    },
    async remove() {
      await end(running.child, "SIGKILL");
      rmSync(scratch, { recursive: true, force: true });
    },
  };
}
export type Service = Awaited<ReturnType<typeof startService>>;

/** Runs `ambit-server` to its end, with only these variables. */
export function runServerCommand(args: string[], env: Record<string, string>) {
  return new Promise<{ status: number | null; stdout: string; stderr: string }>((done) => {
    const child = execFile(
      process.execPath,
      [serverProgram, ...args],
      { env, timeout: 100_000 },
      (_error, stdout, stderr) => done({ status: child.exitCode, stdout, stderr }),
    );
  });
}
