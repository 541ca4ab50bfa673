import { symlinkSync } from "node:fs";
import { join } from "node:path";
import {
  compilePolicy,
  createGroupJudge,
  createJudge,
  type ServerInUse,
  spellOut,
} from "@ambit/policy/release";
import { deliveries, type GroupPolicy, modes, type RuleInput } from "@ambit/schema";
import fc from "fast-check";
import { afterEach, beforeEach, describe, expect, it } from "vitest";
import { groupPolicy } from "../../packages/policy/src/release/testing/policies.ts";
import { cannotIsolate, createMachine, type Machine } from "../support/isolation.ts";
import { sample, seedsOr } from "../support/random-policies.ts";
import { disagreements, installFiles, realClients } from "../support/real-clients.ts";

const CACHE = "home/.codex/plugins/cache/market/kit";
const ENABLED = '[plugins."kit@market"]\nenabled = true\n';
const REQUIREMENTS = {
  client: "codex",
  file: "requirements.toml",
  path: "/etc/codex/requirements.toml",
} as const;

// With no versions it has no usual launch, so it lists nothing for those who do not have it.
const allowGood: RuleInput = { action: "allow", server: "npm:good", reason: "reviewed" };
const denyBad: RuleInput = { action: "deny", server: "npm:bad", reason: "malware" };
const allowExact: RuleInput = { action: "allow", name: "exact", serverCommand: ["tool"], reason: "reviewed" };

// So few, that a table is often left with nothing to list.
const packages = fc.subarray(["good", "bad", "other"], { maxLength: 2 });
const scenario = fc.record({
  mode: fc.constantFrom(...modes, "monitor"),
  rules: fc.subarray([allowGood, denyBad, allowExact], { minLength: 1 }),
  hardening: fc.constantFrom({}, {}, { bindingSandbox: true }),
  own: packages,
  ofPlugin: packages.filter(({ length }) => length > 0),
});

describe.skipIf(cannotIsolate())("the real Codex with a plugin", () => {
  let machine: Machine;
  beforeEach(() => {
    machine = createMachine();
  });
  afterEach(() => machine.remove());

  function writePlugin(folder: string, mcpServers: object) {
    machine.write(`${folder}/.codex-plugin/plugin.json`, { name: "kit" });
    return machine.write(`${folder}/.mcp.json`, { mcpServers });
  }

  /** Each package becomes a server called `own-NAME` or `kit-NAME`. */
  function configure(own: string[], ofPlugin: string[]): ServerInUse[] {
    const entryOf = (name: string) => ({ command: "npx", args: ["-y", `${name}@1.0.0`] });
    const path = writePlugin(
      `${CACHE}/1.0.0`,
      Object.fromEntries(ofPlugin.map((name) => [`kit-${name}`, entryOf(name)])),
    );
    const tables = own.map(
      (name) => `[mcp_servers.own-${name}]\ncommand = "npx"\nargs = ${JSON.stringify(entryOf(name).args)}\n`,
    );
    machine.write("home/.codex/config.toml", ENABLED + tables.join(""));
    const serverOf = (prefix: string, name: string): ServerInUse => ({
      client: "codex",
      name: `${prefix}-${name}`,
      command: ["npx", ...entryOf(name).args],
    });
    return [
      ...own.map((name) => serverOf("own", name)),
      ...ofPlugin.map((name): ServerInUse => ({ ...serverOf("kit", name), scope: "plugin", path })),
    ];
  }

  /** The names that load under a policy, once the preview has been held against them. */
  async function loadsUnder(draft: GroupPolicy, servers: ServerInUse[]) {
    const speltOut = { ...draft, spellings: { linux: spellOut(draft, "linux", servers) } };
    installFiles(machine, compilePolicy(speltOut, "linux").files);
    const listed = await realClients.codex.list(machine);
    const judge = createGroupJudge(draft.delivery === "mdm" ? speltOut : draft, "linux");
    expect(
      disagreements("codex", listed, servers, (server) => judge(server as ServerInUse, servers)),
    ).toEqual([]);
    return listed.map(({ name }): string => name).sort();
  }

  it.each([
    ["monitor", "reporter", [], ["bad"], []],
    ["monitor", "reporter", ["other"], ["bad"], ["own-other"]],
    ["monitor", "reporter", ["bad"], ["other"], ["kit-other"]],
    ["monitor", "reporter", [], ["good", "bad"], ["kit-good"]],
    ["allowlist", "reporter", [], ["good", "bad", "other"], ["kit-good"]],
    ["allowlist", "mdm", [], ["good", "bad", "other"], ["kit-good"]],
  ] as const)(
    "in %s mode by %s, of %j and a plugin's %j, loads %j",
    async (mode, delivery, own, ofPlugin, names) => {
      const policy = groupPolicy([allowGood, denyBad], { mode, delivery });
      expect(await loadsUnder(policy, configure([...own], [...ofPlugin]))).toEqual(names);
    },
  );

  it("loads nothing under an allowlist with no allow, though plugins are not restricted", async () => {
    const policy = groupPolicy([], { restrictsPlugins: undefined });
    expect(await loadsUnder(policy, configure(["other"], ["other"]))).toEqual([]);
  });

  it.each(seedsOr([2, 10, 21, 22, 28]).flatMap((seed) => deliveries.map((each) => [each, seed] as const)))(
    "loads what the preview says under %s delivery, seed %i",
    async (delivery, seed) => {
      const { mode, rules, hardening, own, ofPlugin } = sample(scenario, seed, 1)[0]!;
      await loadsUnder(groupPolicy(rules, { mode, delivery, hardening }), configure(own, ofPlugin));
    },
  );

  it("admits nothing under the placeholder's name", async () => {
    installFiles(machine, compilePolicy(groupPolicy([allowGood]), "linux").files);
    for (const launch of [{ url: "" }, { url: "a" }, { url: "a^" }, { command: ["a^"] }]) {
      realClients.codex.configure(machine, [{ name: "none@ambit", ...launch }]);
      expect(await realClients.codex.list(machine)).toEqual([]);
    }
  });

  it.each([
    "[mcp_servers]",
    '[mcp_servers]\n[plugins."kit@market".mcp_servers.kit-good.identity]\ncommand = "npx"',
    '[plugins."none@ambit".mcp_servers]\n[plugins."kit@market".mcp_servers]',
    'allow_managed_hooks_only = true\n[plugins."none@ambit".mcp_servers]',
    'allow_managed_hooks_only = true\n[plugins."kit@market"]',
  ])("does what the judge says of the empty tables in %j", async (content) => {
    const files = [{ ...REQUIREMENTS, content }];
    const servers = configure(["good"], ["good"]);
    installFiles(machine, files);
    const judge = createJudge(files, [], "linux");
    const listed = await realClients.codex.list(machine);
    expect(disagreements("codex", listed, servers, (server) => judge(server as ServerInUse))).toEqual([]);
  });

  it.each([
    ["local", ["1.0.0", "next"]],
    ["9f00aaaa", ["10ab2c3d"]],
    ["1.10.0", ["1.9.0", "1.10.0-rc.1", "not a version"]],
    ["1.0.0+build.10", ["1.0.0", "1.0.0+build.9"]],
    ["v1.9.0", ["v1.10.0"]],
    ["2025.9.1", ["2025.10.01"]],
  ])("loads the folder %s over %j, as the scan does", async (loaded, others) => {
    for (const folder of [loaded, ...others]) writePlugin(`${CACHE}/${folder}`, { kit: { command: folder } });
    writePlugin("linked", { kit: { command: "linked" } });
    symlinkSync(join(machine.root, "linked"), join(machine.root, CACHE, "z-link"));
    machine.write(`${CACHE}/z-file`, "");
    machine.write("home/.codex/config.toml", ENABLED);
    expect(await realClients.codex.list(machine)).toEqual([{ name: "kit", launch: loaded }]);
    const { stdout } = await machine.run(["ambit", "scan", "--home", machine.home, "--json"]);
    expect(JSON.parse(stdout).accounts[0].servers).toMatchObject([{ command: [loaded] }]);
  });
});
