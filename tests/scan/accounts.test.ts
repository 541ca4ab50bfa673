import { execFileSync } from "node:child_process";
import { chmodSync, linkSync, mkdirSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import type { Report } from "@ambit/schema";
import { afterAll, beforeAll, describe, expect, it } from "vitest";
import { cannotIsolate, createMachine, type Machine } from "../support/isolation.ts";

const isRoot = process.getuid?.() === 0;
if (!isRoot) console.warn("Skipping the scan of several accounts: making their files needs root");

const config = (name: string) => ({ mcpServers: { [name]: { command: "run-server" } } });

describe.skipIf(!isRoot || cannotIsolate())("a root scan of several accounts", () => {
  let machine: Machine;
  let report: Report;
  const at = (path: string) => join(machine.root, path);
  const account = (name: string) => report.accounts.find((candidate) => candidate.name === name);

  function link(target: string, path: string) {
    mkdirSync(dirname(at(path)), { recursive: true });
    symlinkSync(target, at(path));
  }

  async function run(...args: string[]) {
    const { stdout } = await machine.run(["ambit", "scan", "--json", ...args]);
    return JSON.parse(stdout) as Report;
  }

  beforeAll(async () => {
    machine = createMachine();
    chmodSync(machine.root, 0o755);
    machine.write(
      "etc/passwd",
      [
        `root:x:0:0::${machine.home}:/bin/sh`,
        `account-a:x:61001:61001::${at("a")}:/bin/sh`,
        `account-b:x:61002:61002::${at("b")}:/bin/sh`,
        `service:x:120:120::${at("service")}:/bin/sh`,
        `locked:x:61003:61003::${at("service")}:/usr/sbin/nologin`,
      ].join("\n"),
    );
    machine.write("etc/group", "root:x:0:\nteam:x:61100:account-a\n");
    machine.write("home/.cursor/mcp.json", config("of-root"));
    machine.write("service/.cursor/mcp.json", config("of-service"));
    machine.write("b/.cursor/mcp.json", config("of-b"));
    machine.write("b/p/.mcp.json", config("project-of-b"));
    machine.write("b/server.js", "");
    machine.write("b/.config/goose/config.yaml", "extensions:\n  yaml-of-b: {type: stdio, cmd: run-server}");
    chmodSync(machine.write("private.json", config("only-root-may-read")), 0o640);
    chmodSync(machine.write("team/.mcp.json", config("of-team")), 0o640);
    machine.write("a/.claude.json", {
      mcpServers: { "of-a": { command: "node", args: [at("b/server.js")] } },
      projects: { [at("b/p")]: {}, [at("team")]: {} },
    });
    machine.write("a/.gemini/settings.json", config("unreadable"));
    mkdirSync(at("a/.codex"));
    mkdirSync(at("a/.qwen"));
    execFileSync("mkfifo", [at("a/.codex/config.toml")]);
    link(at("b/.cursor"), "a/.cursor");
    link(at("private.json"), "a/.copilot/mcp-config.json");
    link("/dev/zero", "a/.kiro/settings/mcp.json");
    link("mcp.json", "a/.junie/mcp/mcp.json");
    link(at("b"), "a/code");
    execFileSync("chown", ["-Rh", "61001:61001", at("a")]);
    execFileSync("chown", ["-Rh", "61002:61002", at("b")]);
    execFileSync("chown", ["-R", "0:61100", at("team")]);
    chmodSync(at("a/.gemini/settings.json"), 0);
    linkSync(at("private.json"), at("a/.qwen/settings.json"));
    report = await run();
  });

  afterAll(() => machine.remove());

  it("gives each real account its own servers, and no one else's", () => {
    const names = (name: string) =>
      account(name)
        ?.servers.map((server) => server.name)
        .sort();
    expect(["root", "account-a", "account-b", "service", "locked"].map(names)).toEqual([
      ["of-root"],
      ["of-a", "of-team"],
      ["of-b", "project-of-b", "yaml-of-b"],
      undefined,
      undefined,
    ]);
  });

  it("digests nothing in another home", () => {
    expect(account("account-a")?.servers.filter(({ digest }) => digest)).toEqual([]);
  });

  it("says what it could not read, and why", () => {
    const unread = account("account-a")?.sources.filter(
      ({ status }) => status !== "read" && status !== "absent",
    );
    expect(Object.fromEntries(unread?.map(({ path, detail }) => [path, detail]) ?? [])).toMatchObject({
      "${HOME}/.codex/config.toml": "It is not a regular file.",
      "${HOME}/.copilot/mcp-config.json": "The account may not read it.",
      "${HOME}/.cursor/mcp.json": "It leads into another account's home.",
      "${HOME}/.gemini/settings.json": "The account may not read it.",
      "${HOME}/.junie/mcp/mcp.json": "Its links form a loop.",
      "${HOME}/.kiro/settings/mcp.json": "It is not a regular file.",
      "${HOME}/.qwen/settings.json": "The account may not read it.",
      [at("b/p")]: "It leads into another account's home.",
    });
  });

  it("reads nothing of the caller's home when given another", async () => {
    link(at("home/.cursor"), "given/.cursor");
    machine.write("given/.claude.json", config("given"));
    const { accounts } = await run("--home", at("given"));
    expect(accounts.map(({ servers }) => servers.map(({ name }) => name))).toEqual([["given"]]);
  });
});
