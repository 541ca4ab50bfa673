import { readFileSync } from "node:fs";
import { join } from "node:path";
import { hardeningPresets } from "@ambit/policy/hardening";
import { afterEach, beforeEach, describe, expect, it } from "vitest";
import { allow, release } from "../../packages/policy/src/release/testing/policies.ts";
import { cannotIsolate, createMachine, type Machine } from "../support/isolation.ts";
import { type ConfiguredServer, randomScenario, seedsOr } from "../support/random-policies.ts";
import {
  disagreements,
  hasLaunch,
  installFiles,
  type RealClientId,
  realClients,
} from "../support/real-clients.ts";

// A seed's remainder by three picks the mode: allowlist, exclusive, monitor.
const seeds: Record<RealClientId, number[]> = {
  "claude-code": [1, 2, 3, 4, 5, 6],
  "copilot-cli": [2, 4],
  codex: [3, 6],
  "gemini-cli": [2, 3],
  opencode: [3],
};
const ODD_TEXT = [
  'it\'s "quoted"',
  "$(touch x) `id`",
  "two\nlines",
  "back\\u0000slash",
  "{file:/none}",
  "é ✓",
];

describe.skipIf(cannotIsolate())("the real clients under a release", () => {
  let machine: Machine;
  beforeEach(() => {
    machine = createMachine();
  });
  afterEach(() => machine.remove());

  const cases = Object.entries(seeds).flatMap(([client, usual]) =>
    seedsOr(usual).map((seed) => [client as RealClientId, seed] as const),
  );
  it.each(cases)("%s loads what the judge says, seed %i", async (client, seed) => {
    const { mode, rules, servers } = randomScenario(seed);
    const released = release(rules, { mode });
    installFiles(machine, released.files);
    realClients[client].configure(machine, servers);
    const listed = await realClients[client].list(machine);

    const judge = ({ name, command, url = "" }: ConfiguredServer) =>
      released.judge(client, command ?? url, name);
    expect(disagreements(client, listed, servers, judge)).toEqual([]);

    // Whatever else a translation does, it must let nothing through that the rules keep out.
    const forbidden = servers.filter(
      ({ command, url = "" }) => released.judge("zed", command ?? url).verdict === "blocked",
    );
    const leaked =
      mode === "monitor" || client === "opencode"
        ? []
        : forbidden.filter((server) => hasLaunch(listed, server));
    // The release notes that Copilot CLI does not resolve dot segments.
    expect(leaked.filter(({ url = "" }) => client !== "copilot-cli" || !/\/(\.\.|%2e)/.test(url))).toEqual(
      [],
    );
  });

  it.each(["claude-code", "gemini-cli", "opencode"] as const)(
    "%s starts odd arguments as text",
    async (client) => {
      const script = 'require("fs").writeFileSync("argv.json", JSON.stringify(process.argv.slice(2)))';
      machine.write("etc/record.cjs", script);
      const rule = allow(["node", "/etc/record.cjs", ...ODD_TEXT], { name: 'it\'s "$(odd)"' });
      installFiles(machine, release([rule], { mode: "exclusive" }).files);
      realClients[client].configure(machine, []);
      await realClients[client].list(machine);
      expect(JSON.parse(readFileSync(join(machine.home, "argv.json"), "utf8"))).toEqual(ODD_TEXT);
    },
  );

  it("codex takes odd names and arguments as text, beside strict hardening", async () => {
    const name = 'a"b\n[c]';
    const rules = ["1", "2"].map((version) =>
      allow(["tool", ...ODD_TEXT, `(${version}|.*`], { name, aliases: ["near"] }),
    );
    installFiles(machine, release(rules, { hardening: hardeningPresets.strict }).files);
    realClients.codex.configure(machine, [
      { name, command: ["tool", ...ODD_TEXT, "(2|.*"] },
      { name: "near", command: ["tool", ...ODD_TEXT, "3"] },
    ]);
    expect((await realClients.codex.list(machine)).map((server) => server.name)).toEqual([name]);
  });

  it.each(["claude-code", "codex", "gemini-cli"] as const)(
    "%s loads nothing when nothing is approved",
    async (client) => {
      installFiles(machine, release([]).files);
      const servers = ["mine", "no-server-is-approved"].map((name) => ({ name, command: ["tool"] }));
      realClients[client].configure(machine, servers);
      expect(await realClients[client].list(machine)).toEqual([]);
    },
  );

  it("claude-code loads a provided server that needs a variable in a header", async () => {
    const provide = { env: {}, headers: { Authorization: "Bearer ${TOKEN}" } };
    const rule = allow("https://a.corp.example/mcp", { name: "docs", provide });
    installFiles(machine, release([rule], { mode: "exclusive" }).files);
    expect(await realClients["claude-code"].list(machine, { TOKEN: "any" })).toEqual([
      { name: "docs", launch: "https://a.corp.example/mcp" },
    ]);
  });
});
