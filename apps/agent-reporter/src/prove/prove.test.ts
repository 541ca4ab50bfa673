import { chmodSync, mkdirSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import type { Settings } from "@ambit/policy/clients";
import { compilePolicy, createJudge } from "@ambit/policy/release";
import { settingsDigest, textDigest } from "@ambit/policy/signing";
import type { AccountClient, ClientId, DeviceRelease, GroupPolicy, Platform } from "@ambit/schema";
import fc from "fast-check";
import { build, buildBinary } from "plist";
import { describe, expect, it } from "vitest";
import { releaseOf, scratchDirectory } from "../state/testing/scratch.ts";
import { examine, type History } from "./examine.ts";
import { withFilesLeftBehind } from "./left-behind.ts";

const DROP_IN = "/etc/claude-code/managed-settings.d/50-ambit.json";
const MAIN_FILE = "/etc/claude-code/managed-settings.json";
const SERVERS = "/etc/claude-code/managed-mcp.json";
const PROFILES = "/Library/Managed Preferences";
const USERS = "S-1-5-32-545";
const READ = 0x1200a9;
const ADD_FILES = 0x116;
const extra = { serverUrl: "https://extra.example/mcp" };

function compiled(platform: Platform, policy: Partial<GroupPolicy> = {}, names = ["a", "b"]): DeviceRelease {
  const rules = names.map((name) => ({
    id: name,
    name,
    action: "allow" as const,
    reason: "Needed",
    serverCommand: ["npx", "-y", `${name}@1.0.0`],
  }));
  const whole: GroupPolicy = {
    mode: "allowlist",
    delivery: "mdm",
    rules,
    hardening: {},
    callPolicies: [],
    needs: {},
    pins: {},
    reporterPaths: {},
    ...policy,
  };
  return releaseOf({ platform, mode: whole.mode, rules, files: compilePolicy(whole, platform).files });
}

function contentOf(release: DeviceRelease, client: ClientId, name?: string) {
  return release.files.find((file) => file.client === client && (!name || file.file === name))?.content ?? "";
}

function settingsOf(release: DeviceRelease, client: ClientId = "claude-code") {
  return JSON.parse(contentOf(release, client));
}

function device(platform: Platform, clients: AccountClient[] = [{ client: "claude-code" }]) {
  const root = scratchDirectory();
  const registry: Record<string, Settings> = {};
  const variables: Record<string, string> = {};
  /** Beyond what the administrators have, as Windows sets it up. */
  const grants: Record<string, [holder: string, rights: number][]> = {
    "C:\\ProgramData": [[USERS, ADD_FILES]],
  };
  const windows = {
    readMachineVariable: (name: string) => variables[name],
    askPowerShell: (_script: string, paths = "") =>
      paths
        .split("\n")
        .flatMap((path) =>
          [["S-1-5-32-544", -1], [USERS, READ], ...(grants[path] ?? [])].map((rule) =>
            [path, ...rule].join("\t"),
          ),
        )
        .join("\r\n"),
  };
  let history: History = {};
  const local = (path: string) => join(root, ...path.replace("C:", "").split(/[\\/]/));
  function put(path: string, content: unknown) {
    mkdirSync(dirname(local(path)), { recursive: true, mode: 0o755 });
    writeFileSync(
      local(path),
      typeof content === "string" || content instanceof Uint8Array ? content : JSON.stringify(content),
      { mode: 0o644 },
    );
  }
  function proofOf(release: DeviceRelease) {
    const accounts = [{ name: "dev-1", home: local("/home/dev-1"), clients }];
    const examined = examine(
      { release, host: { platform, env: {}, root, ...windows }, accounts, remarks: [] },
      history,
      (key) => registry[key],
    );
    history = examined.history;
    return examined.proof;
  }
  function entry(release: DeviceRelease, client: ClientId = "claude-code") {
    return proofOf(release).clients.find((candidate) => candidate.client === client);
  }
  function ship(release: DeviceRelease) {
    for (const { path, content } of release.files) if (path) put(path, content);
  }
  return {
    local,
    put,
    registry,
    variables,
    grants,
    windows,
    proofOf,
    entry,
    ship,
    state: (...args: Parameters<typeof entry>) => entry(...args)?.state,
  };
}

it.each(["claude-code", "codex", "gemini-cli"] as const)(
  "takes the file that the reporter left for an MDM as pending in %s, until it is edited",
  (client) => {
    const { ship, put, local, state } = device("linux", [{ client }]);
    const [proved, left, next] = [["a", "b"], ["b"], ["c"]].map((names) => compiled("linux", {}, names));
    const { path = "", content } = left!.files.find((file) => file.client === client)!;
    const claims = { [local(path)]: { client, digests: [textDigest(content)], firm: false } };
    const stateAfterHandover = () =>
      state(withFilesLeftBehind({ ...next!, delivery: "mdm" }, claims), client);
    ship(proved!);
    expect(state(proved!, client)).toBe("in force");
    put(path, content);
    expect(stateAfterHandover()).toBe("pending");
    put(path, content.replaceAll("b@1.0.0", "b@2.0.0"));
    expect(stateAfterHandover()).toBe("altered");
  },
);

describe("Claude Code's files", () => {
  const release = compiled("linux");
  const settings = settingsOf(release);

  it("tells a release that has not arrived from one that was edited or removed", () => {
    const { state, ship, put, local } = device("linux");
    const next = compiled("linux", {}, ["a"]);
    expect(state(release)).toBe("pending");
    ship(release);
    expect(state(release)).toBe("in force");
    expect(state(next)).toBe("pending");
    put(DROP_IN, { ...settings, allowedMcpServers: [extra] });
    expect(state(next)).toBe("altered");
    ship(next);
    expect(state(next)).toBe("in force");
    ship(release);
    expect(state(next)).toBe("pending");
    put(DROP_IN, settings);
    expect(state(next)).toBe("altered");
    rmSync(local(DROP_IN));
    expect(state(next)).toBe("altered");
  });

  it("compares meaning: order, spacing, encoding and the file's name do not matter", () => {
    const encodings = fc.constantFrom<BufferEncoding>("utf8", "utf16le");
    const order = fc.shuffledSubarray(Object.keys(settings), { minLength: Object.keys(settings).length });
    fc.assert(
      fc.property(
        order,
        fc.nat(4),
        encodings,
        fc.constantFrom(DROP_IN, MAIN_FILE),
        (keys, indent, encoding, path) => {
          const { put, state } = device("linux");
          const reordered = Object.fromEntries(
            keys.map((key) => [
              key,
              Array.isArray(settings[key]) ? settings[key].toReversed() : settings[key],
            ]),
          );
          put(
            path,
            Buffer.from(
              `\ufeff${JSON.stringify(reordered, null, indent).replaceAll("\n", "\r\n")}`,
              encoding,
            ),
          );
          expect(state(release)).toBe("in force");
        },
      ),
      { seed: 2, numRuns: 20 },
    );
  });

  it.each<[string, string, unknown, string]>([
    ["unrelated settings beside it", MAIN_FILE, { model: "any", deniedMcpServers: [extra] }, "in force"],
    [
      "a hidden drop-in",
      "/etc/claude-code/managed-settings.d/.old.json",
      { allowedMcpServers: [extra] },
      "in force",
    ],
    [
      "another allowlist",
      "/etc/claude-code/managed-settings.d/10-team.json",
      { allowedMcpServers: [extra] },
      "widened",
    ],
    [
      "a later drop-in that unlocks",
      "/etc/claude-code/managed-settings.d/90-team.json",
      { allowManagedMcpServersOnly: false },
      "widened",
    ],
    ["an earlier file that unlocks", MAIN_FILE, { allowManagedMcpServersOnly: false }, "in force"],
    [
      "provided servers that skip the list",
      MAIN_FILE,
      { managedMcpServers: { x: { url: extra.serverUrl } } },
      "widened",
    ],
    [
      "the console's own list",
      "/home/dev-1/.claude/remote-settings.json",
      { allowedMcpServers: [extra] },
      "shadowed",
    ],
    ["an empty console", "/home/dev-1/.claude/remote-settings.json", {}, "in force"],
    ["someone's managed-mcp.json", SERVERS, { mcpServers: {} }, "shadowed"],
    ["a helper program", MAIN_FILE, { policyHelper: { path: "/opt/helper" } }, "unknown"],
    ["a neighbour with a comment", MAIN_FILE, "// note\n{}", "unknown"],
    [
      "an entry added to its own file",
      DROP_IN,
      { ...settings, allowedMcpServers: [...settings.allowedMcpServers, extra] },
      "altered",
    ],
    ["reordered arguments", DROP_IN, JSON.stringify(settings).replace('"npx","-y"', '"-y","npx"'), "altered"],
    ["its own file cut short", DROP_IN, "{", "altered"],
  ])("with %s", (_what, path, content, expected) => {
    const { ship, put, state } = device("linux");
    ship(release);
    expect(state(release)).toBe("in force");
    put(path, content);
    expect(state(release)).toBe(expected);
  });

  it("names the file that widens it, and no other", () => {
    const { ship, put, entry } = device("linux");
    ship(release);
    put(MAIN_FILE, { model: "any" });
    put("/etc/claude-code/managed-settings.d/10-team.json", { allowedMcpServers: [extra] });
    expect(entry(release)?.detail).toBe(
      "allowedMcpServers: changed by /etc/claude-code/managed-settings.d/10-team.json.",
    );
  });

  it.each([
    [DROP_IN, 0o600],
    [DROP_IN, 0o666],
    ["/etc/claude-code", 0o700],
  ])("is altered when %s has mode %o", (path, mode) => {
    const { ship, local, state } = device("linux");
    ship(release);
    chmodSync(local(path), mode);
    expect(state(release)).toBe("altered");
  });

  it("needs managed-mcp.json in exclusive mode, and waits for its removal afterwards", () => {
    const { ship, put, state, local } = device("linux");
    const exclusive = compiled("linux", { mode: "exclusive" });
    put(DROP_IN, settingsOf(exclusive));
    expect(state(exclusive)).toBe("pending");
    ship(exclusive);
    expect(state(exclusive)).toBe("in force");
    expect(state(release)).toBe("pending");
    rmSync(local(SERVERS));
    expect(state(release)).toBe("in force");
  });

  it.each([
    ["2.1.99", "client too old"],
    ["2.1.358", "in force"],
  ])("on version %s is %s", (version, expected) => {
    const { ship, state } = device("linux", [{ client: "claude-code", version }]);
    ship(release);
    expect(state(release)).toBe(expected);
  });
});

describe("macOS profiles", () => {
  const release = compiled("macos");

  it.each([build, buildBinary])("carry the release in either plist form (%#)", (write) => {
    const { put, state } = device("macos");
    put(`${PROFILES}/com.anthropic.claudecode.plist`, write({ ...settingsOf(release), PayloadUUID: "any" }));
    expect(state(release)).toBe("in force");
  });

  it("are pending with an earlier release that the device never fetched, and altered with an edit of it", () => {
    const { put, state } = device("macos");
    const missed = settingsOf(compiled("macos", {}, ["a"]));
    const held = { ...release, earlier: { "claude-code": [settingsDigest(missed)] } };
    const profile = `${PROFILES}/com.anthropic.claudecode.plist`;
    expect(state(held)).toBe("pending");
    put(profile, build({ PayloadUUID: "any", ...missed }));
    expect(state(held)).toBe("pending");
    put(profile, build({ ...missed, allowedMcpServers: [...missed.allowedMcpServers, extra] }));
    expect(state(held)).toBe("altered");
  });

  it("shadow the file's hardening even when they say something unrelated", () => {
    const { put, ship, state } = device("macos");
    const hardened = compiled("macos", { hardening: { disableBypassMode: true } });
    put(`${PROFILES}/dev-1/com.anthropic.claudecode.plist`, build({ model: "any" }));
    ship(release);
    expect(state(release)).toBe("in force");
    ship(hardened);
    expect(state(hardened)).toBe("shadowed");
  });

  it("carry or shadow Codex's requirements", () => {
    const { put, ship, state } = device("macos", [{ client: "codex" }]);
    const profile = (toml: string) =>
      build({ requirements_toml_base64: Buffer.from(toml).toString("base64") });
    put(`${PROFILES}/com.openai.codex.plist`, profile(contentOf(release, "codex")));
    expect(state(release, "codex")).toBe("in force");
    ship(release);
    put(`${PROFILES}/com.openai.codex.plist`, profile('[mcp_servers.x.identity]\ncommand = "npx"'));
    expect(state(release, "codex")).toBe("shadowed");
  });

  it.each([
    ["another server", '[mcp_servers.x.identity]\ncommand = "npx"', "widened"],
    ["a plugin's server", '[plugins."p@m".mcp_servers.x.identity]\ncommand = "npx"', "widened"],
    ["an unrelated requirement", 'allowed_web_search_modes = ["cached"]', "in force"],
    ["the same servers", undefined, "in force"],
  ])("are merged by Codex with a leftover file that has %s", (_what, leftover, expected) => {
    const { put, state } = device("macos", [{ client: "codex" }]);
    const closed = compiled("macos", { restrictsPlugins: true, spellings: { macos: [] } });
    const toml = contentOf(closed, "codex");
    put(`${PROFILES}/com.openai.codex.plist`, build({ requirements_toml_base64: btoa(toml) }));
    put("/etc/codex/requirements.toml", leftover ?? toml);
    expect(state(closed, "codex")).toBe(expected);
  });
});

describe("Windows", () => {
  const release = compiled("windows", {
    hardening: { disableDesktopLocalServers: true, disableBypassMode: true },
  });

  it("reads each client's form of the registry", () => {
    const ids: ClientId[] = ["claude-code", "copilot-cli", "vscode", "claude-desktop"];
    const { registry, proofOf } = device(
      "windows",
      ids.map((client) => ({ client })),
    );
    registry["SOFTWARE\\Policies\\ClaudeCode"] = { Settings: contentOf(release, "claude-code") };
    registry["SOFTWARE\\Policies\\Claude"] = { isLocalDevMcpEnabled: 0 };
    registry["SOFTWARE\\Policies\\GitHubCopilot"] = {
      allowedMcpServers: JSON.stringify(settingsOf(release, "copilot-cli").allowedMcpServers),
      "permissions.disableBypassPermissionsMode": "disable",
    };
    expect(proofOf(release).clients).toEqual(ids.map((client) => ({ client, state: "in force" })));
  });

  it("has Gemini CLI in force only once its variable names the copy outside ProgramData", () => {
    const { ship, put, entry, variables } = device("windows", [{ client: "gemini-cli" }]);
    const copy = "C:\\Program Files\\gemini-cli\\settings.json";
    ship(release);
    put(copy, contentOf(release, "gemini-cli"));
    expect(entry(release, "gemini-cli")).toMatchObject({
      state: "altered",
      detail: expect.stringMatching(/^C:\\ProgramData can be changed.*does not trust/),
    });
    variables.GEMINI_CLI_SYSTEM_SETTINGS_PATH = copy;
    expect(entry(release, "gemini-cli")?.state).toBe("in force");
    variables.GEMINI_CLI_SYSTEM_SETTINGS_PATH = "C:\\Program Files\\other\\settings.json";
    expect(entry(release, "gemini-cli")?.state).toBe("altered");
  });

  it.each<[ClientId, string, string, number, string]>([
    ["codex", "OpenAI\\Codex", USERS, ADD_FILES, "altered"],
    ["codex", "OpenAI", "S-1-5-21-1-2-3-1001", -1, "altered"],
    ["codex", "OpenAI", USERS, ADD_FILES, "in force"],
    ["qwen-code", "qwen-code\\settings.json", "S-1-1-0", 0x1301bf, "altered"],
    ["qwen-code", "qwen-code", "S-1-5-80-1-2-3-4-5", 0x1f01ff, "in force"],
    ["opencode", "opencode\\opencode.jsonc", "S-1-5-21-1-2-3-1001", -1, "altered"],
    ["opencode", "opencode", "S-1-3-0", 0x10000000, "in force"],
  ])("judges %s when %s lets %s do %i", (client, path, holder, rights, expected) => {
    const { ship, put, state, grants } = device("windows", [{ client }]);
    ship(release);
    put("C:\\ProgramData\\opencode\\opencode.jsonc", {});
    grants[`C:\\ProgramData\\${path}`] = [[holder, rights]];
    expect(state(release, client)).toBe(expected);
  });

  it("does not vouch for a file under ProgramData whose rights it cannot read", () => {
    const { ship, state, windows } = device("windows", [{ client: "codex" }]);
    ship(release);
    windows.askPowerShell = () => "";
    expect([state(release, "codex"), state(release)]).toEqual(["unknown", "in force"]);
  });

  it.each(["OpenAI", "OpenAI\\Codex"])(
    "nor for one under %s, if its owner hides that folder's rights",
    (folder) => {
      const { ship, state, windows } = device("windows", [{ client: "codex" }]);
      ship(release);
      const { askPowerShell } = windows;
      windows.askPowerShell = (script, paths = "") =>
        askPowerShell(script, paths.replace(`C:\\ProgramData\\${folder}\n`, ""));
      expect(state(release, "codex")).toBe("unknown");
    },
  );

  it.each([
    "C:\\Program Files (x86)\\ClaudeCode\\managed-settings.json",
    "C:\\ProgramData\\ClaudeCode\\managed-mcp.json",
  ])("flags a stray copy at %s", (path) => {
    const { put, entry } = device("windows");
    put(path, settingsOf(release));
    expect(entry(release)).toMatchObject({ state: "pending", detail: expect.stringContaining(path) });
  });
});

it("waits for no file of a client that nobody has, and proves every file that is there", () => {
  const { proofOf, ship } = device("linux", [{ client: "gemini-cli" }]);
  const release = compiled("linux");
  expect(proofOf(release).clients.map(({ client }) => client)).toEqual(["claude-code", "gemini-cli"]);
  ship(release);
  const { clients } = proofOf(release);
  expect(clients.map(({ client }) => client)).toEqual([
    "claude-code",
    "copilot-cli",
    "codex",
    "gemini-cli",
    "qwen-code",
    "opencode",
  ]);
  expect(clients.filter(({ state }) => state !== "in force")).toEqual([]);
});

it("looks for the guard where the group's launches name it", () => {
  const { proofOf, put } = device("linux");
  const rule = {
    id: "g",
    name: "g",
    action: "allow" as const,
    reason: "Needed",
    serverCommand: ["node", "/srv/g.js"],
  };
  const rules = [{ ...rule, guard: { sandbox: "off" as const, results: "flag" as const } }];
  const release = compiled("linux", { rules, reporterPaths: { linux: "/opt/tools/ambit" } });
  put("/usr/local/bin/ambit", "");
  expect(proofOf(release).hasGuard).toBe(false);
  put("/opt/tools/ambit", "");
  expect(proofOf(release).hasGuard).toBe(true);
});

it("proves Copilot for JetBrains by Copilot CLI's files, and judges its servers by them", () => {
  const client = "copilot-jetbrains";
  const release = compiled("linux");
  const machine = device("linux", [{ client }]);
  expect(machine.entry(release, client)?.state).toBe("pending");
  machine.ship(release);
  expect(machine.entry(release, client)?.state).toBe("in force");
  const judge = createJudge(release.files, release.rules, "linux");
  expect(
    ["a", "z"].map((name) => judge({ client, name, command: ["npx", "-y", `${name}@1.0.0`] })),
  ).toMatchObject([{ verdict: "allowed" }, { verdict: "blocked", enforced: true }]);
});
