import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { existsSync, mkdirSync, mkdtempSync, readFileSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join } from "node:path";
import { startService } from "../../support/service.ts";
import { startFront } from "./front.ts";

export const CLAUDE_FOLDER = "/etc/claude-code";
export const DROP_IN = `${CLAUDE_FOLDER}/managed-settings.d/50-ambit.json`;
export const MANAGED_MCP = `${CLAUDE_FOLDER}/managed-mcp.json`;

export function launchOf(name: string) {
  return ["/bin/true", name];
}

export function run([program = "", ...args]: string[], env: Record<string, string> = {}) {
  return new Promise<{ status: number | string | null; stdout: string; stderr: string }>((done) => {
    const child = execFile(program, args, { env: { ...process.env, ...env } }, (_error, stdout, stderr) =>
      done({ status: child.exitCode ?? child.signalCode, stdout, stderr }),
    );
    child.stdin?.end();
  });
}

/** Fails with all that the program said unless it exits as expected and says `words`. */
export async function exits(status: number | string, running: ReturnType<typeof run>, words = /^/) {
  const result = await running;
  const said = result.stdout + result.stderr;
  assert.equal(result.status, status, said);
  assert.match(said, words);
  return result;
}

export function writeServers(home: string, commands: Record<string, string[]>) {
  const entries = Object.entries(commands).map(([name, [command, ...args]]) => [name, { command, args }]);
  const projects = { [home]: { hasTrustDialogAccepted: true } };
  writeFileSync(
    join(home, ".claude.json"),
    JSON.stringify({ mcpServers: Object.fromEntries(entries), projects }),
  );
}

export function policyOnDisk() {
  return [DROP_IN, MANAGED_MCP].map((path) => (existsSync(path) ? readFileSync(path, "utf8") : undefined));
}

/** The names that the real Claude Code loads. It must start. */
export async function claudeLoads(env: Record<string, string> = {}) {
  const { stdout } = await exits(0, run(["claude", "mcp", "list"], env));
  return [...stdout.matchAll(/^(\w+): \/bin\/true/gm)]
    .map(([, name]) => name)
    .sort()
    .join();
}

/** The real service, and a home with the servers a, b and c. Only for a process that runs under `isolated`. */
export async function createWorld() {
  const home = homedir();
  const root = dirname(home);
  assert.ok(
    existsSync(join(root, "etc/passwd")) && root.includes("ambit-machine-"),
    "A scenario needs isolation",
  );
  const service = await startService({ AMBIT_DATA_DIR: join(root, "service"), AMBIT_LOG_LEVEL: "debug" });
  const front = await startFront(service.url);
  writeServers(home, { a: launchOf("a"), b: launchOf("b"), c: launchOf("c") });

  function folder() {
    return mkdtempSync(join(root, "scratch-"));
  }

  function createDevice(state = join(folder(), "state")) {
    const ambit = (args: string[], env = {}) => run(["ambit", ...args], { AMBIT_STATE_DIR: state, ...env });
    const identity = () => JSON.parse(readFileSync(join(state, "private/identity.json"), "utf8"));
    return {
      state,
      ambit,
      identity,
      sync: () => ambit(["sync", "--home", home]),
      async enroll(server = front.url, options: string[] = [], env = {}) {
        const { token } = await service.call("POST /enrollment-tokens", {});
        return ambit(["enroll", "--server", server, ...options], { AMBIT_ENROLL_TOKEN: token, ...env });
      },
      /** As the dashboard shows it. */
      shown: () => service.call(`GET /devices/${identity().deviceId}`),
    };
  }

  const state = join(root, "state");
  mkdirSync(state);
  const device = createDevice(state);
  let rules: string[] = [];

  /** Releases exactly these allow rules to the default group. */
  async function publish(
    names: string[],
    group: { mode?: string; delivery?: string } = {},
    groups?: string[],
  ) {
    for (const id of rules) await service.call(`DELETE /rules/${id}`);
    rules = [];
    for (const name of names) {
      const rule = await service.call("POST /rules", {
        action: "allow",
        name,
        serverCommand: launchOf(name),
        reason: "Needed",
      });
      rules.push(rule.id);
    }
    await service.call("PATCH /groups/default", { mode: "allowlist", delivery: "reporter", ...group });
    await service.call("POST /releases", { confirm: true, groups });
  }

  async function claudeProof() {
    return (await device.shown()).proof.clients.find(({ client }: any) => client === "claude-code");
  }

  return { root, home, service, front, device, createDevice, folder, publish, claudeProof };
}
export type World = Awaited<ReturnType<typeof createWorld>>;

/** They run in order, in one world. */
export type Steps = Record<string, (world: World) => Promise<void>>;
