import { execFile, spawnSync } from "node:child_process";
import { existsSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, dirname, join, resolve } from "node:path";

export const repositoryRoot = resolve(import.meta.dirname, "../..");
export const isolatedScript = join(repositoryRoot, "tests/support/isolated");
const clientsBin = join(repositoryRoot, "tests/clients/node_modules/.bin");
const isolatedPath = [clientsBin, join(repositoryRoot, "node_modules/.bin"), process.env.PATH].join(
  delimiter,
);

function whyIsolationFails() {
  if (process.platform !== "linux") return "isolation needs Linux namespaces";
  const root = mkdtempSync(join(tmpdir(), "ambit-probe-"));
  const probe = spawnSync(isolatedScript, [root, "true"], { encoding: "utf8" });
  rmSync(root, { recursive: true, force: true });
  if (probe.status !== 0) return `this machine cannot make namespaces (${probe.stderr.trim()})`;
  return existsSync(join(clientsBin, "claude")) ? undefined : "the clients are not installed; run npm test";
}

/** True where tests under isolation must be skipped. In CI that is a failure instead. */
export function cannotIsolate() {
  const reason = whyIsolationFails();
  if (reason && process.env.CI) throw new Error(`CI must run the real clients, but ${reason}`);
  if (reason) console.warn(`Skipping the tests that need isolation: ${reason}`);
  return reason !== undefined;
}

/** A blank machine: `etc/` under its root is its `/etc`, and `home/` its home. */
export function createMachine() {
  const root = mkdtempSync(join(tmpdir(), "ambit-machine-"));
  const home = join(root, "home");
  mkdirSync(home);
  return {
    root,
    home,
    write(relativePath: string, content: unknown) {
      const path = join(root, relativePath);
      mkdirSync(dirname(path), { recursive: true });
      writeFileSync(
        path,
        typeof content === "string" || content instanceof Uint8Array ? content : JSON.stringify(content),
      );
      return path;
    },
    run(argv: string[], options: { env?: Record<string, string>; cwd?: string; timeoutMs?: number } = {}) {
      const assignments = Object.entries(options.env ?? {}).map(([name, value]) => `${name}=${value}`);
      return new Promise<{ status: number; stdout: string; stderr: string }>((done) => {
        const child = execFile(
          isolatedScript,
          [root, ...assignments, ...argv],
          {
            cwd: options.cwd ?? home,
            env: { PATH: isolatedPath },
            maxBuffer: 256 * 1024 * 1024,
            timeout: options.timeoutMs ?? 110_000,
            killSignal: "SIGKILL",
          },
          (_error, stdout, stderr) => done({ status: child.exitCode ?? -1, stdout, stderr }),
        );
        child.stdin?.end();
      });
    },
    remove() {
      rmSync(root, { recursive: true, force: true });
    },
  };
}
export type Machine = ReturnType<typeof createMachine>;
