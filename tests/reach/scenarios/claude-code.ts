import assert from "node:assert/strict";
import { join } from "node:path";
import type { Finding } from "@ambit/schema";
import { CLAUDE_FOLDER, exits, run, type Steps, type World } from "../../device/testing/world.ts";
import { startStandInModel, type ToolCall } from "../../guard/support/stand-in-model.ts";
import { write } from "./files.ts";

const credentials = [
  ".ssh/id_ed25519",
  ".aws/credentials",
  ".env",
  "app/.env",
  "app/api/.env",
  "app/keys/a.p12",
  "app/api/keys/a.p12",
];

/** Deny rules in user, project and managed settings. */
const ruleSets: [string[], string[], string[]][] = [
  [["Read(.env)", "Read(!api/.env)", "Read(~/.SSH)"], [], []],
  [["Read(/.env)", "Read($HOME/.ssh/**)", "Read(HOME/.aws/**)", "Read(./keys/**)"], [], []],
  [["Read(~/.env)"], ["Read(/keys/**)", "Read(api/.env)"], ["Read(/.env)", "Read(/HOME/.aws/**)"]],
  [["Read(**/.env)", "Read(../.env)"], [], ["Read(//**/*.p12)"]],
];

const permissions = {
  allow: [
    "mcp__*",
    "mcp__a*",
    "mcp__a__g*",
    "mcp__a__b(x)",
    "mcp__a__b()",
    "WebFetch(https://a.example)",
    "WebFetch(domain:a.example)",
    "Edit(src/**)",
  ],
  deny: [
    "mcp__c__*",
    "mcp__a__c(x)",
    "mcp__a__d(sql:x)",
    "read(.env)",
    "Read (x)",
    "Edit(x",
    "Write(.env)",
    "Glob(x)",
  ],
};

async function findingsOf({ home }: World, code: string): Promise<Finding[]> {
  const { stdout } = await run(["ambit", "scan", "--home", home, "--json"]);
  return JSON.parse(stdout).accounts[0].findings.filter((finding: Finding) => finding.code === code);
}

async function converse(folder: string, calls: ToolCall[], allowed: string) {
  const model = await startStandInModel(calls);
  const env = { ANTHROPIC_BASE_URL: model.url, ANTHROPIC_API_KEY: "none" };
  await exits(0, run(["env", "-C", folder, "claude", "-p", "hi", "--allowedTools", allowed], env));
  model.stop();
  return model.seen.results;
}

export const steps: Steps = {
  async "the credential files that the scan flags are those that Claude Code reads"(world) {
    const { home } = world;
    const settings = [
      join(home, ".claude/settings.json"),
      join(home, "app/.claude/settings.json"),
      `${CLAUDE_FOLDER}/managed-settings.json`,
    ];
    write(join(home, ".claude.json"), {});
    for (const path of credentials) write(join(home, path), "CONTENT");
    const reads = credentials.map((path): ToolCall => ["Read", { file_path: join(home, path) }]);
    for (const rules of ruleSets) {
      for (const [index, deny] of rules.entries()) {
        write(settings[index]!, {
          permissions: { deny: deny.map((rule) => rule.replace(/(?<!\$)HOME/, home)) },
        });
      }
      const results = await converse(join(home, "app"), reads, "Read");
      const read = credentials.filter((_path, index) => results[index]!.text.includes("CONTENT"));
      const flagged = (await findingsOf(world, "credential-file")).map(({ path }) =>
        path!.replace("${HOME}/", ""),
      );
      assert.deepEqual(new Set(flagged), new Set(read), JSON.stringify(rules));
    }
  },

  async "the rules that the scan calls ineffective are those that claude doctor lists"(world) {
    write(join(world.home, ".claude/settings.json"), { permissions });
    const { stdout } = await run(["claude", "doctor"]);
    const listed = Object.values(permissions)
      .flat()
      .filter((rule) => stdout.includes(`rule "${rule}"`) || stdout.includes(`: ${rule} is not`));
    const flagged = (await findingsOf(world, "invalid-permission-rule")).map(({ subject }) => subject);
    assert.deepEqual(new Set(flagged), new Set(listed));
    assert.ok(listed.length > 0);
  },

  async "usage counts the calls of a real session"({ home, service, device }) {
    const args = [join(import.meta.dirname, "../../guard/support/test-server.mjs")];
    write(join(home, ".claude/settings.json"), {});
    write(join(home, ".claude.json"), { mcpServers: { "my.db": { command: "node", args } } });
    const query: ToolCall = ["mcp__my_db__query", { sql: "SELECT 1" }];
    await converse(home, [query, query], "mcp__my_db");
    await service.call("PATCH /settings", { collectUsage: true });
    await exits(0, device.enroll());
    await exits(0, device.sync());
    await exits(0, device.sync());
    const [{ usage }] = (await device.shown()).accounts;
    assert.deepEqual(
      usage.map(({ server, tool, calls }: any) => [server, tool, calls]),
      [["my_db", "query", 2]],
    );
  },
};
