import { claudeCodeEvaluator } from "@ambit/policy/clients";
import fc from "fast-check";
import { afterEach, beforeEach, describe, expect, it } from "vitest";
import { cannotIsolate, createMachine, type Machine } from "../support/isolation.ts";
import { type ConfiguredServer, launch, matcher, sample, seedsOr } from "../support/random-policies.ts";
import { hasLaunch, realClients } from "../support/real-clients.ts";
import recorded from "./fixtures/claude-code-url-matching.json";

type Files = Parameters<typeof claudeCodeEvaluator>[0];

const URL_A = "https://a.corp.example/mcp";
const local = { name: "local", command: ["tool-a", "v1"] };
const remote = { name: "remote", url: URL_A };
const localEntry = { serverCommand: local.command };
const withToken = { name: "token", command: ["tool-a", "${TOKEN}"] };

function listing(allowedMcpServers: unknown, more: object = {}): Files {
  return { managedSettings: { allowedMcpServers, ...more } };
}

function providing(mcpServers: object, managedSettings: object = {}): Files {
  return { managedSettings, managedMcp: { mcpServers } };
}

const localDefinition = { command: "tool-a", args: ["v1"] };

/** What is tried, the files, the servers that load, and the servers there are when not the usual two. */
const rows: [string, Files, string[], ConfiguredServer[]?][] = [
  ["an empty allowlist", listing([]), []],
  ["an allowlist that is not a list", listing("all"), []],
  ["the lock with no list", { managedSettings: { allowManagedMcpServersOnly: true } }, ["local", "remote"]],
  ["a user's own entry", { ...listing([]), userSettings: { allowedMcpServers: [localEntry] } }, ["local"]],
  [
    "a user's own entry under the lock",
    {
      ...listing([], { allowManagedMcpServersOnly: true }),
      userSettings: { allowedMcpServers: [localEntry] },
    },
    [],
  ],
  [
    "a list only in a drop-in",
    { managedSettings: undefined, dropIns: [{ allowedMcpServers: [localEntry] }] },
    ["local"],
  ],
  [
    "a second drop-in",
    {
      managedSettings: undefined,
      dropIns: [
        { allowedMcpServers: [localEntry], allowManagedMcpServersOnly: true },
        { allowedMcpServers: [{ serverUrl: URL_A }] },
      ],
    },
    ["local", "remote"],
  ],
  [
    "names beside a command",
    listing([{ serverName: "local" }, { serverName: "remote" }, { serverCommand: ["other"] }]),
    ["remote"],
  ],
  ["only URLs", listing([{ serverUrl: "*" }]), ["remote"]],
  ["an extra key", listing([{ ...localEntry, digest: "sha256:0" }]), ["local"]],
  [
    "two matchers in one entry",
    listing([{ ...localEntry, serverName: "local" }, { serverUrl: URL_A }]),
    ["remote"],
  ],
  ["a star in a command", listing([{ serverCommand: ["tool-a", "*"] }]), []],
  [
    "a denied command with one more argument",
    { managedSettings: { deniedMcpServers: [localEntry] } },
    ["longer"],
    [local, { name: "longer", command: [...local.command, "x"] }],
  ],
  ["a denied name", { managedSettings: { deniedMcpServers: [{ serverName: "local" }] } }, ["remote"]],
  [
    "a variable that the user sets",
    { ...listing([{ serverCommand: ["${X}", "v1"] }]), env: { X: "tool-a" } },
    ["local"],
  ],
  [
    "the same unset variable on both sides",
    listing([{ serverCommand: withToken.command }]),
    ["token"],
    [withToken, local],
  ],
  ["a fallback", listing([{ serverCommand: ["tool-a", "${X:-v1}"] }]), ["local"]],
  ["managed-mcp.json", providing({ local: localDefinition }), ["local"]],
  ["an empty managed-mcp.json", providing({}), []],
  ["a denied provided server", providing({ local: localDefinition }, { deniedMcpServers: [localEntry] }), []],
  [
    "a provided server off the allowlist",
    providing({ local: localDefinition }, { allowedMcpServers: [] }),
    ["local"],
  ],
  [
    "the same with a variable in env, a header or an argument",
    providing(
      {
        local: { ...localDefinition, env: { A: "${TOKEN}" } },
        remote: { type: "http", url: URL_A, headers: { A: "${TOKEN}" } },
        token: { command: "tool-a", args: ["${TOKEN}"] },
      },
      { allowedMcpServers: [] },
    ),
    ["local"],
    [local, remote, withToken],
  ],
  ["a reserved name", providing({ workspace: localDefinition }), []],
  ["spaces and slashes in a name", providing({ "a b/c": localDefinition }), ["local"]],
  ["a provided URL with no type", providing({ remote: { url: URL_A } }), []],
  [
    "a provided streamable-http server",
    providing({ remote: { type: "streamable-http", url: URL_A } }),
    ["remote"],
  ],
  ["a managed-mcp.json that is not JSON", { managedSettings: {}, managedMcp: null }, []],
  [
    "managedMcpServers",
    listing([], { managedMcpServers: { local: localDefinition, remote: { type: "http", url: URL_A } } }),
    ["remote"],
  ],
];

function allowedBy(files: Files, servers: ConfiguredServer[]) {
  const evaluate = claudeCodeEvaluator(files);
  return servers.filter((server) => evaluate(server).verdict === "allowed").map((server) => server.name);
}

describe("the Claude Code evaluator", () => {
  it("agrees with all 1,550 recorded URL verdicts", () => {
    const servers = recorded.urls.map((url) => ({ name: url, url }));
    expect(recorded.cases.length * servers.length).toBe(1550);
    for (const { list, pattern, matches } of recorded.cases) {
      const loaded = allowedBy({ managedSettings: { [list]: [{ serverUrl: pattern }] } }, servers);
      const matched =
        list === "allowedMcpServers" ? loaded : recorded.urls.filter((url) => !loaded.includes(url));
      expect(matched, `${list} ${pattern}`).toEqual(matches);
    }
  });

  it.each(rows)("knows %s", (_what, files, loading, servers = [local, remote]) => {
    expect(allowedBy(files, servers)).toEqual(loading);
  });

  it("blocks everything under settings that stop the client", () => {
    expect(allowedBy({ managedSettings: null }, [local, remote])).toEqual([]);
  });
});

describe.skipIf(cannotIsolate())("the real Claude Code", () => {
  let machine: Machine;
  beforeEach(() => {
    machine = createMachine();
  });
  afterEach(() => machine.remove());

  async function listUnder(files: Files, servers: ConfiguredServer[]) {
    const written = {
      "etc/claude-code/managed-settings.json": files.managedSettings,
      "etc/claude-code/managed-mcp.json": files.managedMcp === null ? "{" : files.managedMcp,
      "home/.claude/settings.json": files.userSettings,
      ...Object.fromEntries(
        (files.dropIns ?? []).map((file, index) => [
          `etc/claude-code/managed-settings.d/${index}.json`,
          file,
        ]),
      ),
    };
    for (const [path, content] of Object.entries(written))
      if (content !== undefined) machine.write(path, content);
    realClients["claude-code"].configure(machine, servers);
    return realClients["claude-code"].list(machine, files.env as Record<string, string>);
  }

  it.each(rows)("agrees on %s", async (_what, files, loading, servers = [local, remote]) => {
    const listed = await listUnder(files, servers);
    // The client hides the path of a server that the settings provide.
    const shown = listed.map((each) => ({ ...each, launch: each.launch.replace("/…", "/mcp") }));
    const loaded = servers.filter((server) => hasLaunch(shown, server));
    expect(loaded.map((server) => server.name)).toEqual(loading);
  });

  const entry = fc.oneof(
    { arbitrary: matcher, weight: 8 },
    { arbitrary: fc.record({ serverName: fc.constantFrom("s0", "s1", "s2") }), weight: 1 },
  );
  const settings = fc.record(
    {
      allowedMcpServers: fc.array(entry, { maxLength: 20, size: "max" }),
      deniedMcpServers: fc.array(entry, { maxLength: 6 }),
      allowManagedMcpServersOnly: fc.boolean(),
    },
    { requiredKeys: ["deniedMcpServers"] },
  );

  it.each(seedsOr([1, 2, 3, 4, 5]))("agrees on random hand-written policies, seed %i", async (seed) => {
    const [managedSettings, dropIn, userSettings] = sample(settings, seed, 3);
    const files = { managedSettings, dropIns: [dropIn], userSettings };
    const servers = sample(launch, seed, 80).map((each, index) => ({ name: `s${index}`, ...each }));
    const listed = await listUnder(files, servers);
    const loaded = new Set(listed.map((server) => server.name));
    const expected = new Set(allowedBy(files, servers));
    expect(servers.filter(({ name }) => loaded.has(name) !== expected.has(name))).toEqual([]);
  });
});
