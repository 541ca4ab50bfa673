import { compilePolicy } from "@ambit/policy/release";
import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { createDevice, server, usual } from "../scan/testing/device.ts";
import { usualDialect } from "./shared/dialect.ts";
import { definitionsIn } from "./shared/server-map.ts";

const url = "https://mcp.example.com/mcp";

describe("entries that a client cannot load", () => {
  it.each([
    ["~/p/.mcp.json", { mcpServers: { a: { url } } }, '"type": "http"'],
    ["~/p/.mcp.json", { mcpServers: { a: { type: "http", url: "" } } }, "neither a command nor a URL"],
    ["~/p/.mcp.json", { mcpServers: { a: { command: "x", args: "y" } } }, "`args` is not a list"],
    ["~/p/.mcp.json", { mcpServers: { a: { command: "x", env: { PORT: 1 } } } }, "not in quotes"],
    ["~/p/.mcp.json", { mcpServers: { a: null } }, "not a map"],
    ["~/p/.mcp.json", { a: server }, "it is in the top level"],
    ["~/.claude/settings.json", usual("a"), "reads no servers from this file"],
    ["~/.cursor/mcp.json", { servers: [{ name: "a", url }] }, "reads servers from `mcpServers`"],
    ["~/.cursor/mcp.json", { mcpServers: [{ name: "a", url }] }, "must be a map"],
    ["~/p/.vscode/mcp.json", usual("a"), "reads servers from `servers`"],
    [
      "~/.config/Claude/claude_desktop_config.json",
      { mcp_servers: [{ name: "a", host: url }] },
      "it is in `mcp_servers`",
    ],
    ["~/.config/Claude/claude_desktop_config.json", { mcpServers: { a: { url } } }, "only local commands"],
    ["~/p/opencode.json", { mcp: { a: server } }, "must be a list"],
    ["~/.codex/config.toml", '[mcpServers.a]\ncommand = "x"', "reads servers from `mcp_servers`"],
  ])("explains %s holding %j", async (path, content, reason) => {
    const device = createDevice();
    device.write({ [path]: content });
    const { servers, findingsOf } = await device.scan();
    expect(findingsOf("unloadable-server")).toMatchObject([
      { server: "a", evidence: expect.stringContaining(reason) },
    ]);
    expect(servers.filter(({ state }) => state !== "unloadable")).toEqual([]);
  });

  it("does not take other settings for servers", async () => {
    const device = createDevice();
    device.write({
      "~/.claude/settings.json": { statusLine: { type: "command", command: "date" } },
      "~/.gemini/settings.json": { mcp: { allowed: ["a"] } },
      "~/p/opencode.json": { command: { review: { template: "x" } }, mcp: { gone: { enabled: false } } },
    });
    const { servers, findingsOf } = await device.scan();
    expect([servers, findingsOf("unloadable-server")]).toEqual([[], []]);
  });

  it("gives every entry a launch or a reason, whatever it holds", () => {
    const fields = fc.constantFrom(
      "command",
      "args",
      "env",
      "url",
      "type",
      "headers",
      "httpUrl",
      "__proto__",
    );
    const entries = fc.oneof(
      fc.dictionary(fields, fc.jsonValue({ maxDepth: 2 })),
      fc.jsonValue({ maxDepth: 1 }),
    );
    fc.assert(
      fc.property(entries, (entry) => {
        const found = definitionsIn(
          usualDialect("cursor"),
          { path: "/mcp.json", scope: "user" },
          { mcpServers: { a: entry } },
        );
        expect(found).toHaveLength(1);
        expect(found[0].command ?? found[0].url ?? found[0].objection).toBeTruthy();
      }),
      { seed: 3, numRuns: 300 },
    );
  });
});

describe("Claude Code", () => {
  it("settles name clashes, and keeps a user's server that only one project outranks", async () => {
    const device = createDevice();
    device.write({
      "~/.claude.json": { ...usual("a", "b"), projects: { [device.path("~/p")]: usual("a") } },
      "~/p/.mcp.json": usual("a"),
      "etc/claude-code/managed-mcp.json": usual("b"),
    });
    expect((await device.scan()).states).toEqual([
      "a local active",
      "a project overridden",
      "a user active",
      "b managed active",
      "b user overridden",
    ]);
  });

  it("obeys its own switches and no others", async () => {
    const device = createDevice();
    device.write({
      "~/.claude.json": { projects: { [device.path("~/p")]: { ...usual("a"), disabledMcpServers: ["a"] } } },
      "~/p/.mcp.json": { mcpServers: { b: server, c: { ...server, disabled: true } } },
      "~/p/.claude/settings.local.json": { disabledMcpjsonServers: ["b"] },
    });
    expect((await device.scan()).states).toEqual([
      "a local disabled",
      "b project disabled",
      "c project active",
    ]);
  });

  it("reads enabled plugins only, with their folder filled in", async () => {
    const device = createDevice();
    const install = (name: string) => [
      { scope: "user", installPath: device.path(`~/.claude/plugins/cache/m/${name}/1`) },
    ];
    device.write({
      "~/.claude/settings.json": { enabledPlugins: { "on@m": true, "off@m": false } },
      "~/.claude/plugins/installed_plugins.json": {
        version: 2,
        plugins: { "on@m": install("on"), "off@m": install("off") },
      },
      "~/.claude/plugins/cache/m/on/1/.mcp.json": { a: { command: "${CLAUDE_PLUGIN_ROOT}/run" } },
      "~/.claude/plugins/cache/m/on/1/.claude-plugin/plugin.json": {
        mcpServers: ["./more.json", { c: server }],
      },
      "~/.claude/plugins/cache/m/on/1/more.json": usual("b"),
      "~/.claude/plugins/cache/m/on/0/.mcp.json": usual("stale"),
      "~/.claude/plugins/cache/m/off/1/.mcp.json": usual("off"),
    });
    const { names, servers } = await device.scan();
    expect(names).toEqual(["plugin:on:a", "plugin:on:b", "plugin:on:c"]);
    expect(servers.map(({ command }) => command)).toContainEqual([
      "${HOME}/.claude/plugins/cache/m/on/1/run",
    ]);
  });

  it.each([
    [
      { $schema: "https://agent-plugins.org/schemas/1.0.0/plugin.schema.json" },
      ["${HOME}/.codex/plugins/cache/m/kit/1.0.0/run"],
    ],
    [{ $schema: { toString: 1 } }, ["other"]],
  ])("reads the file that Codex does of a plugin whose manifest is %j", async (manifest, command) => {
    const device = createDevice();
    const root = "~/.codex/plugins/cache/m/kit/1.0.0";
    device.write({
      "~/.codex/config.toml": '[plugins."kit@m"]\nenabled = true',
      [`${root}/plugin.json`]: manifest,
      [`${root}/mcp.json`]: { mcpServers: { a: { command: "${PLUGIN_ROOT}/run" } } },
      [`${root}/.mcp.json`]: { mcpServers: { b: { command: "other" } } },
    });
    expect((await device.scan()).servers).toMatchObject([{ command }]);
  });

  it("reads an agent's inline servers, whatever its description holds", async () => {
    const device = createDevice();
    const agent =
      "---\r\ndescription: Use when: a: b\r\nmcpServers:\r\n  - github\r\n  - inline:\r\n      command: x\r\nmodel: y\r\n---\r\nText";
    device.write({
      "~/p/.claude/agents/team/a.md": agent,
      "~/.claude/agents/b.md": "mcpServers:\n  - body: {command: x}",
    });
    expect((await device.scan()).states).toEqual(["inline agent active"]);
  });

  it("says which other clients load .mcp.json", async () => {
    const device = createDevice();
    device.write({ "~/p/.mcp.json": usual("a"), "~/.config/Code/User/settings.json": {} });
    expect((await device.scan()).servers).toMatchObject([
      { client: "claude-code", alsoLoadedBy: ["vscode"] },
    ]);
  });
});

describe("other clients", () => {
  it("merges Codex's layers and names the variables that it passes on", async () => {
    const device = createDevice();
    device.write({
      "~/.codex/config.toml": `[mcp_servers.a]\ncommand = "x"\nenv_vars = ["ONE", { name = "TWO" }]\n[mcp_servers.b]\nurl = "${url}"\nbearer_token_env_var = "TOKEN"\nenabled = false`,
      "~/p/.codex/config.toml": '[mcp_servers.a]\nargs = ["y"]',
    });
    const { servers, findingsOf } = await device.scan();
    expect(servers).toMatchObject([
      { name: "a", command: ["x"], envNames: ["ONE", "TWO"] },
      { name: "b", url, headerNames: ["Authorization"], state: "disabled" },
      { name: "a", command: ["x", "y"], scope: "project" },
    ]);
    expect(findingsOf("inline-secret")).toEqual([]);
  });

  it("lets OpenCode's system file switch off a user's server", async () => {
    const device = createDevice();
    device.write({
      "~/.config/opencode/opencode.json": { mcp: { a: { type: "remote", url } } },
      "etc/opencode/opencode.json": { mcp: { a: { enabled: false } } },
    });
    expect((await device.scan()).states).toEqual(["a user disabled"]);
  });

  it.each(["monitor", "allowlist"] as const)(
    "does not take a release's deny for a state, in %s mode",
    async (mode) => {
      const device = createDevice();
      const rules = [{ id: "1", action: "deny" as const, serverUrl: url, name: "a", reason: "Malware" }];
      const empty = { hardening: {}, callPolicies: [], needs: {}, pins: {}, reporterPaths: {} };
      const { files } = compilePolicy({ mode, delivery: "mdm", rules, ...empty }, "linux");
      device.write({
        "~/.config/opencode/opencode.json": { mcp: { a: { type: "remote", url } } },
        "~/.codex/config.toml": `[mcp_servers.a]\nurl = "${url}"`,
        ...Object.fromEntries(
          [".claude.json", ".gemini/settings.json", ".qwen/settings.json", ".copilot/mcp-config.json"].map(
            (path) => [`~/${path}`, { mcpServers: { a: { type: "http", url } } }],
          ),
        ),
        ...Object.fromEntries(files.flatMap(({ path, content }) => (path ? [[path.slice(1), content]] : []))),
      });
      expect((await device.scan()).states).toEqual(Array.from({ length: 6 }, () => "a user active"));
    },
  );

  it("reads Gemini's switches, and the transport of a URL in Gemini and Qwen", async () => {
    const device = createDevice();
    device.write({
      "~/.gemini/settings.json": {
        mcpServers: { A: { url }, b: { httpUrl: url } },
        mcp: { excluded: ["b"] },
      },
      "~/.gemini/mcp-server-enablement.json": { a: { enabled: false } },
      "~/.qwen/settings.json": { mcpServers: { c: { url } } },
    });
    expect((await device.scan()).servers).toMatchObject([
      { name: "A", transport: "http", state: "disabled" },
      { name: "b", transport: "http", state: "disabled" },
      { name: "c", transport: "sse", state: "active" },
    ]);
  });

  it("lists managed servers only for a client that the account has", async () => {
    const device = createDevice();
    device.write({
      "etc/gemini-cli/settings.json": usual("a"),
      "etc/qwen-code/settings.json": usual("b"),
      "~/.qwen/settings.json": {},
    });
    expect((await device.scan()).names).toEqual(["b"]);
  });

  it("ranks system defaults below the user's servers, and enforced ones above", async () => {
    const device = createDevice();
    device.write({
      "etc/gemini-cli/system-defaults.json": usual("a"),
      "~/.gemini/settings.json": usual("a"),
      "etc/codex/managed_config.toml": '[mcp_servers.b]\ncommand = "x"',
      "~/.codex/config.toml": '[mcp_servers.b]\ncommand = "y"',
    });
    expect((await device.scan()).states).toEqual([
      "a managed overridden",
      "a user active",
      "b managed active",
      "b user overridden",
    ]);
  });

  it("reads a Desktop extension and its switch", async () => {
    const device = createDevice();
    const mcp_config = { command: "node", args: ["${__dirname}/index.js"] };
    device.write({
      "~/.config/Claude/Claude Extensions/id/manifest.json": { name: "a", server: { mcp_config } },
      "~/.config/Claude/Claude Extensions Settings/id.json": { isEnabled: false },
    });
    expect((await device.scan()).servers).toMatchObject([
      {
        name: "a",
        state: "disabled",
        command: ["node", "${HOME}/.config/Claude/Claude Extensions/id/index.js"],
      },
    ]);
  });
});
