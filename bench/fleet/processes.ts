import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { promisify } from "node:util";
import { freePort } from "../../scripts/postgres.mjs";
import { Client } from "./client.ts";

export const servicePath = join(import.meta.dirname, "../../apps/api/bin/ambit-server.js");
export const baselinePath = join(import.meta.dirname, "baseline-server.mjs");

export interface Server {
  client: Client;
  residentMegabytes: () => Promise<number>;
  stop: () => Promise<void>;
}

/** Starts a program that listens on `AMBIT_PORT` and prints a line once it does. */
export async function startServer(path: string, environment: Record<string, string>): Promise<Server> {
  const port: number = await freePort();
  const child = spawn(process.execPath, [path], {
    env: { ...environment, AMBIT_PORT: String(port) },
    stdio: ["ignore", "pipe", "inherit"],
  });
  const exited = once(child, "exit");
  await Promise.race([once(child.stdout, "data"), exited]);
  if (child.exitCode !== null) throw new Error(`${path} did not start. Run npm run build first.`);
  const client = new Client(port);
  return {
    client,
    residentMegabytes: async () =>
      Number((await promisify(execFile)("ps", ["-o", "rss=", "-p", String(child.pid)])).stdout) / 1024,
    async stop() {
      await client.close();
      child.kill("SIGKILL");
      await exited;
    },
  };
}
