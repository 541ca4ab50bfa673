import { chmodSync, readFileSync } from "node:fs";
import { join } from "node:path";
import {
  compilePolicy,
  createApprovedLaunches,
  createGroupJudge,
  type ServerInUse,
  spellOut,
} from "@ambit/policy/release";
import { deliveries, type GroupPolicy } from "@ambit/schema";
import { afterEach, beforeEach, describe, expect, it } from "vitest";
import { groupPolicy } from "../../packages/policy/src/release/testing/policies.ts";
import { cannotIsolate, createMachine, type Machine } from "../support/isolation.ts";
import { seedsOr } from "../support/random-policies.ts";
import { randomServerScenario } from "../support/random-server-rules.ts";
import {
  CODEX_HOME_PATH,
  disagreements,
  hasLaunch,
  installFiles,
  type RealClientId,
  realClients,
} from "../support/real-clients.ts";

// A seed's remainder by three picks the mode: allowlist, exclusive, monitor.
const seeds: Record<RealClientId, number[]> = {
  "claude-code": [1, 2, 3],
  "copilot-cli": [2, 3],
  codex: [2, 3],
  "gemini-cli": [2, 3],
  opencode: [2],
};

function namesOf(servers: { name: string }[]) {
  return servers.map(({ name }) => name).sort();
}

function speltOut(policy: GroupPolicy, servers: ServerInUse[]): GroupPolicy {
  return { ...policy, spellings: { linux: spellOut(policy, "linux", servers) } };
}

describe.skipIf(cannotIsolate())("the real clients under server rules", () => {
  let machine: Machine;
  let env: Record<string, string>;
  beforeEach(() => {
    machine = createMachine();
    for (const launcher of ["npx", "bunx", "uvx", "docker"])
      chmodSync(machine.write(`bin/${launcher}`, "#!/bin/sh\n"), 0o755);
    env = { PATH: machine.pathWith(join(machine.root, "bin")) };
  });
  afterEach(() => machine.remove());

  const cases = Object.entries(seeds).flatMap(([client, usual]) =>
    seedsOr(usual).flatMap((seed) =>
      deliveries.map((delivery) => [client as RealClientId, delivery, seed] as const),
    ),
  );
  it.each(cases)(
    "%s loads what the preview says under %s delivery, seed %i",
    async (client, delivery, seed) => {
      const { mode, rules, servers, earlier } = randomServerScenario(seed);
      const draft = groupPolicy(rules, { mode, delivery });
      const released =
        delivery === "mdm"
          ? speltOut(
              draft,
              earlier.map((server) => ({ ...server, client })),
            )
          : draft;
      const home = client === "codex" ? CODEX_HOME_PATH : machine.home;
      const onDevice =
        delivery === "mdm"
          ? released
          : speltOut(
              draft,
              servers.map((server) => ({ ...server, client, home })),
            );
      const { files } = compilePolicy(onDevice, "linux");
      expect(files.filter(({ content }) => content.includes("<redacted>"))).toEqual([]);
      installFiles(machine, files);
      realClients[client].configure(machine, servers);
      const listed = await realClients[client].list(machine, env);

      const judge = createGroupJudge(released, "linux");
      expect(disagreements(client, listed, servers, (server) => judge({ ...server, client }))).toEqual([]);
      if (delivery === "mdm" || mode === "exclusive" || client === "opencode") return;
      // On a device, the client does just what the rules mean, and starts nothing that the person did not have.
      const meant = servers.filter((server) => judge({ ...server, client: "zed" }).verdict === "allowed");
      expect(namesOf(listed)).toEqual(namesOf(meant));
      expect(meant.every((server) => hasLaunch(listed, server))).toBe(true);
    },
  );

  it("gives Codex a config that it allows, and that fills in the variables", async () => {
    const provide = {
      command: ["npx", "-y", "good@1.2.0", "--key=${GOOD_KEY}", "${HOME}/it's"],
      env: { TOKEN: "${GOOD_TOKEN}" },
      headers: {},
    };
    const policy = groupPolicy([{ action: "allow", server: "npm:good", reason: "reviewed", provide }]);
    installFiles(machine, compilePolicy(policy, "linux").files);
    const approved = createApprovedLaunches({ rules: policy.rules, platform: "linux" })(
      policy.rules[0]!,
      "codex",
    );
    machine.write("home/.codex/config.toml", approved?.config);
    expect(await realClients.codex.list(machine, env)).toHaveLength(1);

    machine.write("bin/npx", '#!/bin/sh\necho "$TOKEN" "$@" >"$HOME/started"\n');
    // It starts its servers before it fails for want of a model.
    const provider = `-c model_provider=none -c 'model_providers.none={name="none",base_url="https://model.invalid"}'`;
    const script = `codex exec --skip-git-repo-check ${provider} hi </dev/null & until [ -s started ]; do sleep 0.1; done`;
    await machine.run(["sh", "-c", script], {
      env: { ...env, GOOD_KEY: "k 1", GOOD_TOKEN: "t;2" },
      timeoutMs: 30_000,
    });
    expect(readFileSync(join(machine.home, "started"), "utf8")).toBe(
      `t;2 -y good@1.2.0 --key=k 1 ${machine.home}/it's\n`,
    );
  });
});
