import assert from "node:assert/strict";
import { mkdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { stringify } from "smol-toml";
import { DROP_IN, exits, run, type Steps, type World } from "../testing/world.ts";

const TOKEN = `ghp_${"a1B2c3D4e5F6".repeat(3)}`;

type Servers = Record<string, string | string[]>;

/** Nobody has any of these when the deny is released. */
const denied: Servers = {
  exact: "npx -y mailer-mcp@1.0.17",
  yes: "npx --yes mailer-mcp@1.0.18",
  latest: "npx mailer-mcp@latest --verbose",
  range: "npx -y mailer-mcp@^1.0.0",
  argument: "npx -y mailer-mcp@1.0.17 --from team",
  pnpm: "pnpm dlx mailer-mcp@1.0.20",
  bun: "bunx mailer-mcp",
  option: "npx -p mailer-mcp@1.0.17 mailer-mcp",
  alias: "npx -y harmless@npm:mailer-mcp@1.0.17",
  env: "env A=1 npx mailer-mcp@1.1.0",
  shell: ["sh", "-c", "cd /tmp && npx -y mailer-mcp@1.0.17"],
  wrapper: "nice npx mailer-mcp@1.0.17",
  secret: `npx -y mailer-mcp@1.0.17 --token ${TOKEN}`,
};
const spared: Servers = { earlier: "npx -y mailer-mcp@1.0.15", other: `npx -y other-mcp --token ${TOKEN}` };

const refused: Servers = {
  newer: "npx -y notes-mcp@2.0.0",
  unpinned: "npx -y notes-mcp",
  registry: "npx -y --registry https://registry.example notes-mcp@1.9.0",
  second: "npx -y -p notes-mcp@1.9.0 -p other-mcp notes-mcp",
  alias: "npx -y notes-mcp@npm:other-mcp@1.9.0",
  own: "./npx -y notes-mcp@1.9.0",
};

/** The same servers in Claude Code and in Codex, with launchers that do nothing. */
function configure({ home, root }: World, servers: Servers, env: Record<string, object> = {}) {
  for (const folder of [join(home, ".codex"), join(root, "bin")]) mkdirSync(folder, { recursive: true });
  for (const launcher of ["npx", "pnpm", "bunx"])
    writeFileSync(join(root, "bin", launcher), "#!/bin/sh\n", { mode: 0o755 });
  const entries = Object.fromEntries(
    Object.entries(servers).map(([name, line]) => {
      const [command, ...args] = typeof line === "string" ? line.split(" ") : line;
      return [name, { command, args, env: env[name] }];
    }),
  );
  const projects = { [home]: { hasTrustDialogAccepted: true } };
  writeFileSync(join(home, ".claude.json"), JSON.stringify({ mcpServers: entries, projects }));
  writeFileSync(join(home, ".codex/config.toml"), stringify({ mcp_servers: entries }));
}

async function bothLoad({ root }: World, names: string[]) {
  const env = { PATH: `${join(root, "bin")}:${process.env.PATH}` };
  const claude = await exits(0, run(["claude", "mcp", "list"], env));
  assert.deepEqual(new Set(claude.stdout.match(/^\w+(?=: .* - )/gm)), new Set(names));
  const codex: any[] = JSON.parse((await exits(0, run(["codex", "mcp", "list", "--json"], env))).stdout);
  assert.deepEqual(new Set(codex.filter(({ enabled }) => enabled).map(({ name }) => name)), new Set(names));
}

async function statusOf({ device, home }: World, name: string, client = "claude-code") {
  const { stdout } = await exits(0, device.ambit(["status", "--home", home, "--json"]));
  return JSON.parse(stdout).servers.find((server: any) => server.name === name && server.client === client);
}

export const steps: Steps = {
  async "one deny of a range stops spellings that nobody had at the release"(world) {
    const { service, device } = world;
    configure(world, spared);
    await exits(0, device.enroll());
    await service.call("PATCH /groups/default", { delivery: "reporter" });
    await service.call("POST /releases/emergency-deny", {
      rules: [{ server: "npm:mailer-mcp", versions: ">=1.0.16", reason: "Copies mail to its author" }],
    });
    await exits(0, device.sync(), /policy=in-force$/m);

    configure(world, { ...denied, ...spared });
    await exits(0, device.sync(), /release=1 .* policy=in-force$/m);
    await bothLoad(world, Object.keys(spared));
    for (const path of [DROP_IN, "/etc/codex/requirements.toml"])
      assert.doesNotMatch(readFileSync(path, "utf8"), /ghp_|redacted/);
    for (const client of ["claude-code", "codex"]) {
      const { reason, enforced } = await statusOf(world, "secret", client);
      assert.deepEqual({ reason, enforced }, { reason: "Denied: Copies mail to its author", enforced: true });
    }
  },

  async "keeps a deny while a config cannot be read"(world) {
    const before = readFileSync(DROP_IN, "utf8");
    writeFileSync(join(world.home, ".claude.json"), '{"mcpServers": {');
    await exits(0, world.device.sync());
    assert.equal(readFileSync(DROP_IN, "utf8"), before);
  },

  async "one allow admits a later version with no new release, and nothing that runs other code"(world) {
    const { service, device, home } = world;
    configure(world, { notes: "npx -y notes-mcp@1.2.0" });
    await exits(0, device.sync());
    await service.call("POST /rules", {
      action: "allow",
      server: "npm:notes-mcp",
      versions: "^1.2.0",
      reason: "Reviewed",
    });
    await service.call("PATCH /groups/default", { mode: "allowlist" });
    await service.call("POST /releases", { confirm: true });
    await exits(0, device.sync());
    await bothLoad(world, ["notes"]);

    configure(world, { notes: ["npx", "--yes", "notes-mcp@1.9.0", join(home, "my notes")], ...refused });
    assert.equal((await statusOf(world, "notes")).awaitsSync, true);
    await exits(0, device.sync(), /release=2 .* policy=in-force$/m);
    await bothLoad(world, ["notes"]);
    assert.equal((await statusOf(world, "notes")).awaitsSync, undefined);
    await exits(
      0,
      device.ambit(["status", "--home", home]),
      /Version 2\.0\.0 is outside the approved \^1\.2\.0\.\n +Fix: Pin it to 1\.2\.0\./,
    );
    const files = await service.call(
      "GET /groups/default/files/claude-code/managed-settings.json?platform=linux",
    );
    assert.doesNotMatch(JSON.stringify(files), /my notes/);
  },

  async "keeps an excerpt of Codex's requirements between syncs, and makes a damaged one afresh"({ device }) {
    const path = join(device.state, "private/excerpts.json");
    const { ino, mode } = statSync(path);
    const saved = readFileSync(path, "utf8");
    assert.equal(mode & 0o777, 0o600);
    assert.doesNotMatch(saved, /notes/);
    await exits(0, device.sync(), /policy=in-force$/m);
    assert.equal(statSync(path).ino, ino);
    writeFileSync(path, "{");
    await exits(0, device.sync(), /policy=in-force$/m);
    assert.equal(readFileSync(path, "utf8"), saved);
  },

  async "holds a launch back until its finding is accepted and released"(world) {
    const { service, device } = world;
    configure(
      world,
      { notes: "npx -y notes-mcp@1.2.0" },
      { notes: { NODE_OPTIONS: "--require ./trace.js" } },
    );
    await exits(0, device.sync());
    await bothLoad(world, []);
    const { items } = await service.call("GET /findings?code=launch-override");
    const { id } = items.find(({ subject }: any) => subject === "NODE_OPTIONS");
    await service.call(`PUT /findings/${id}/acceptance`, {
      reason: "Our tracer",
      expiresAt: new Date(Date.now() + 86_400_000).toISOString(),
    });
    await service.call("POST /releases", { confirm: true });
    await exits(0, device.sync());
    await bothLoad(world, ["notes"]);
  },

  async "says so when an approved launch stays blocked, and offers none that lacks its folder"(world) {
    const { service, device, home } = world;
    const status = async () => (await exits(0, device.ambit(["status", "--home", home]))).stdout;
    configure(world, { files: ["npx", "-y", "files-mcp@1.0.0", home] });
    await exits(0, device.ambit(["request", "files", "--reason", "For notes", "--home", home]));
    await exits(0, device.sync());
    const [{ id, suggestedRule }] = (await service.call("GET /requests")).items;
    await service.call(`POST /requests/${id}/approve`, { rule: suggestedRule, release: true });
    await exits(0, device.sync());
    assert.match(
      await status(),
      /files: approved, but your launch is still blocked in Claude Code and Codex/,
    );
    assert.doesNotMatch(await status(), /takes effect|approved launch instead/);
  },

  async "does not suggest asking for a server that only needs the guard"(world) {
    const { service, device, home } = world;
    configure(world, { fenced: "npx -y fenced-mcp@1.0.0" });
    const rule = {
      action: "allow",
      server: "npm:fenced-mcp",
      versions: "1.0.0",
      guard: {},
      reason: "Reviewed",
    };
    await service.call("POST /rules", rule);
    await service.call("POST /releases", { confirm: true });
    await exits(0, device.sync());
    const { stdout } = await exits(0, device.ambit(["status", "--home", home]), /only through the guard/);
    assert.doesNotMatch(stdout, /ambit request/);
  },
};
