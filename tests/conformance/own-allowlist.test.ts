import { spawnSync } from "node:child_process";
import { chmodSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { compilePolicy, createGroupJudge, isStopped, spellOut } from "@ambit/policy/release";
import type { Delivery, Mode, Proof } from "@ambit/schema";
import { describe, expect, it, onTestFinished } from "vitest";
import { examine } from "../../apps/agent-reporter/src/prove/examine.ts";
import { scanDevice } from "../../apps/agent-reporter/src/scan/index.ts";
import { releaseOf } from "../../apps/agent-reporter/src/state/testing/scratch.ts";
import { groupPolicy } from "../../packages/policy/src/release/testing/policies.ts";
import { cannotIsolate, createMachine } from "../support/isolation.ts";
import { installFiles } from "../support/real-clients.ts";

// `mcp list` reads the lists differently, so these are sessions. Each ends when its model refuses it.
const sessions = {
  "gemini-cli": { folder: ".gemini", argv: ["gemini", "-m", "gemini-2.5-flash", "-p", "hi"] },
  "qwen-code": { folder: ".qwen", argv: ["qwen", "--auth-type", "openai", "-p", "hi"] },
};
type Client = keyof typeof sessions;

const BESIDE_MODEL = `
const model = require("node:http").createServer((_request, response) =>
  setTimeout(() => response.writeHead(400).end('{"error":{"message":"no"}}'), 700));
model.listen(0, "127.0.0.1", () => {
  const url = "http://127.0.0.1:" + model.address().port;
  const env = { ...process.env, GOOGLE_GEMINI_BASE_URL: url, OPENAI_BASE_URL: url };
  const [program, ...args] = process.argv.slice(2);
  require("node:child_process").spawn(program, args, { env, stdio: "ignore" }).on("exit", () => process.exit());
});`;

const rules = [
  { action: "allow" as const, server: "npm:good", versions: "^1.0.0", reason: "Needed" },
  { action: "allow" as const, server: "npm:fine", versions: "^1.0.0", reason: "Needed" },
  { action: "deny" as const, server: "npm:bad", reason: "Malware" },
];
const hasQwen = spawnSync("which", ["qwen"]).status === 0;

interface Lists {
  user?: string[];
  project?: string[];
}

function machineWith(
  client: Client,
  mode: Mode,
  delivery: Delivery,
  { user, project }: Lists,
  badName = "bad",
) {
  const machine = createMachine();
  onTestFinished(() => machine.remove());
  const serverOf = (name: string) => ({ client, name, command: ["npx", "-y", `${name}@1.0.0`] });
  const known = ["good", "fine", "bad", "other"].map(serverOf);
  const draft = groupPolicy(rules, { mode, delivery });
  const policy = { ...draft, spellings: { linux: spellOut(draft, "linux", known) } };
  const { files } = compilePolicy(policy, "linux");
  installFiles(machine, files);

  const servers = known.map((server) => (server.name === "bad" ? { ...server, name: badName } : server));
  const { folder, argv } = sessions[client];
  machine.write(`home/${folder}/settings.json`, {
    security: { auth: { selectedType: "gemini-api-key" }, folderTrust: { enabled: false } },
    mcp: { allowed: user },
    mcpServers: Object.fromEntries(
      servers.map(({ name, command: [command, ...args] }) => [name, { command, args }]),
    ),
  });
  machine.write("home/code/app/.git/HEAD", "");
  machine.write(`home/code/app/${folder}/settings.json`, { mcp: { allowed: project } });

  async function started() {
    const log = machine.write("starts", "");
    const npx = machine.write("etc/tools/npx", `#!/bin/sh\necho "\${2%@*}" >> ${log}\n`);
    chmodSync(npx, 0o755);
    const env = {
      PATH: machine.pathWith(dirname(npx)),
      GEMINI_API_KEY: "x",
      OPENAI_API_KEY: "x",
      OPENAI_MODEL: "any",
    };
    await machine.run(["node", machine.write("beside-model.cjs", BESIDE_MODEL), ...argv], {
      env,
      cwd: join(machine.home, "code/app"),
    });
    return [...new Set(readFileSync(log, "utf8").match(/\w+/g))]
      .sort((one, other) => one.localeCompare(other))
      .join();
  }

  async function proof() {
    const host = { platform: "linux" as const, env: {}, root: machine.root };
    const { accounts, report } = await scanDevice({ home: machine.home, host });
    const situation = {
      release: releaseOf({ files }),
      host,
      accounts: [{ ...report.accounts[0]!, ...accounts[0]! }],
      remarks: [],
    };
    return examine(situation, {}).proof.clients.filter((entry) => entry.client === client);
  }

  const judge = createGroupJudge(delivery === "mdm" ? policy : draft, "linux");
  const stopped = (clients: Proof["clients"]) =>
    servers.filter((server) => isStopped(judge(server, servers, { clients }))).map(({ name }) => name);
  return { started, proof, stopped };
}

describe.skipIf(cannotIsolate())("a developer's own mcp.allowed", () => {
  it.for<[Client, Delivery, Lists, string, string]>([
    ["gemini-cli", "reporter", { user: ["other", "bad"] }, "fine,good", "widened"],
    ["gemini-cli", "mdm", { project: [] }, "fine,good,other", "widened"],
    ["gemini-cli", "mdm", { user: ["good"], project: ["fine"] }, "fine,good,other", "widened"],
    ["gemini-cli", "mdm", { user: [" Good", "other"] }, "good", "in force"],
    ["qwen-code", "reporter", { user: ["other", "bad"] }, "fine,good", "in force"],
    ["qwen-code", "mdm", { user: ["other", "bad"] }, "fine,good,other", "widened"],
    ["qwen-code", "mdm", { project: ["other"] }, "fine,good,other", "widened"],
    ["qwen-code", "mdm", { user: ["good"] }, "fine,good", "in force"],
  ])(
    "in %s under %s delivery, as %j, starts %s and is %s",
    async ([client, delivery, lists, names, state]) => {
      const { started, proof, stopped } = machineWith(client, "allowlist", delivery, lists);
      const proved = await proof();
      expect(proved).toMatchObject([{ state }]);
      expect(stopped(proved)).toEqual(["bad", "other"].filter((name) => !names.includes(name)));
      // Qwen Code is not among the clients that `npm test` installs.
      if (client === "gemini-cli" || hasQwen) expect(await started()).toBe(names);
    },
  );

  it("widens nothing in monitor mode, where a deny by name minds case", async () => {
    const { started, proof, stopped } = machineWith("gemini-cli", "monitor", "mdm", { user: [] }, "Bad");
    expect([(await proof())[0]?.state, await started(), stopped([])]).toEqual([
      "in force",
      "bad,fine,good,other",
      [],
    ]);
  });
});
