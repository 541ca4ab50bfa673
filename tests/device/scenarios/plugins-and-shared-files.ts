import assert from "node:assert/strict";
import { mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { DROP_IN, exits, run, type Steps, type World } from "../testing/world.ts";

const FILES = {
  "claude-code/managed-settings.json": DROP_IN,
  "copilot-cli/managed-settings.json": "/etc/github-copilot/managed-settings.json",
  "codex/requirements.toml": "/etc/codex/requirements.toml",
};
const PLACEHOLDERS = {
  root: "${CLAUDE_PLUGIN_ROOT}",
  data: "${CLAUDE_PLUGIN_DATA}",
  project: "${CLAUDE_PROJECT_DIR}",
  option: "${user_config.team}",
};
const TOKEN = `ghp_${"a1B2c3D4e5F6".repeat(3)}`;

function write({ home }: World, path: string, content: unknown) {
  mkdirSync(dirname(resolve(home, path)), { recursive: true });
  writeFileSync(resolve(home, path), typeof content === "string" ? content : JSON.stringify(content), {
    mode: 0o755,
  });
}

/** A server `bad-NAME` runs the package `bad`. Its name is an argument too, so that `npx` can say what started. */
function serversOf(args: Record<string, string[]>) {
  const entries = Object.entries(args).map(([name, rest]) => [
    name,
    { command: "npx", args: ["-y", `${name.split("-")[0]}@1.0.0`, name, ...rest] },
  ]);
  return Object.fromEntries(entries);
}

/** The marketplace, the folder and the manifest each have a name of their own for it. */
function installPlugins(world: World) {
  const args = Object.entries(PLACEHOLDERS).flatMap(([name, text]) =>
    ["good", "bad"].map((each) => [`${each}-${name}`, [text]]),
  );
  const [claude, copilot] = [
    ".claude/plugins/cache/market/my.kit/1.0.0",
    ".copilot/installed-plugins/market/kit",
  ];
  const userConfig = { team: { type: "string", title: "Team", description: "Team", default: "blue" } };
  for (const folder of [claude, copilot, ".codex/plugins/cache/market/kit/1.0.0"]) {
    write(world, `${folder}/.claude-plugin/plugin.json`, { name: "kit", userConfig });
    write(world, `${folder}/.mcp.json`, { mcpServers: serversOf(Object.fromEntries(args)) });
  }
  write(world, ".claude/plugins/installed_plugins.json", {
    version: 2,
    plugins: {
      "my.kit@market": [{ scope: "user", installPath: join(world.home, claude), version: "1.0.0" }],
    },
  });
  const installLocation = join(world.home, "market");
  write(world, ".claude/plugins/known_marketplaces.json", {
    market: {
      source: { source: "github", repo: "acme/market" },
      installLocation,
      lastUpdated: "2027-01-01T00:00:00Z",
    },
  });
  write(world, "market/.claude-plugin/marketplace.json", {
    name: "market",
    owner: { name: "acme" },
    plugins: [{ name: "my.kit", source: "./kit" }],
  });
  write(world, ".claude/settings.json", { enabledPlugins: { "my.kit@market": true } });
  write(world, ".claude/skills/folder/.claude-plugin/plugin.json", { name: "skilled" });
  write(world, ".claude/skills/folder/.mcp.json", {
    mcpServers: serversOf({ "good-skill": [PLACEHOLDERS.data], "bad-skill": [PLACEHOLDERS.project] }),
  });
  write(world, ".codex/config.toml", '[plugins."kit@market"]\nenabled = true\n');
  write(world, ".copilot/settings.json", { enabledPlugins: { "kit@market": true } });
  const installed = {
    name: "kit",
    marketplace: "market",
    enabled: true,
    installed_at: "2027-01-01T00:00:00Z",
  };
  write(world, ".copilot/config.json", {
    trustedFolders: [join(world.home, "project")],
    installedPlugins: [{ ...installed, cache_path: join(world.home, copilot) }],
  });
}

async function release(world: World, mode: string, delivery: string) {
  const { service, device } = world;
  await device.sync();
  await service.call("PATCH /groups/default", { mode, delivery });
  await service.call("POST /releases", { confirm: true });
  await exits(0, device.sync());
  if (delivery !== "mdm") return;
  for (const [file, path] of Object.entries(FILES)) {
    const response = await service.send(`GET /groups/default/files/${file}?platform=linux`);
    if (response.ok) write(world, path, await response.text());
    else rmSync(path, { force: true });
  }
}

async function startedBy(world: World, client: string): Promise<string[]> {
  const { home, root } = world;
  if (client === "codex") {
    const listed: any[] = JSON.parse((await exits(0, run(["codex", "mcp", "list", "--json"]))).stdout);
    return listed.flatMap(({ name, enabled }): string[] => (enabled ? [name] : [])).sort();
  }
  const log = join(root, "started");
  write(world, log, "");
  write(world, join(root, "bin/npx"), `#!/bin/sh\necho "$3" >> ${log}\n`);
  const argv = client === "claude-code" ? ["claude", "mcp", "list"] : ["copilot", "-p", "hi"];
  await run(["env", "-C", join(home, "project"), ...argv], {
    PATH: `${join(root, "bin")}:${process.env.PATH}`,
    COPILOT_OFFLINE: "true",
    COPILOT_PROVIDER_BASE_URL: "https://model.invalid",
    COPILOT_MODEL: "any",
  });
  return [...new Set(readFileSync(log, "utf8").match(/\S+/g))].sort();
}

/** Both the real client and the device page must say that exactly these load. */
async function loads(world: World, client: string, names: string[]) {
  const { servers } = (await world.device.shown()).accounts[0];
  const shown = servers
    .filter(({ state }: any) => state === "active")
    .flatMap((server: any) =>
      [{ ...server.verdict, client: server.client }, ...server.otherVerdicts]
        .filter((each) => each.client === client && (each.verdict === "allowed" || !each.enforced))
        .map(() => server.command[3]),
    );
  assert.deepEqual(
    { client, started: await startedBy(world, client), shown: shown.sort() },
    { client, started: names.toSorted(), shown: names.toSorted() },
  );
}

const GOOD = Object.keys(PLACEHOLDERS).map((name) => `good-${name}`);

function pluginSteps(delivery: string): Steps {
  return {
    async [`a deny stops a plugin's launch with any placeholder, by ${delivery}`](world) {
      await release(world, "monitor", delivery);
      await loads(world, "claude-code", [...GOOD, "good-skill"]);
      await loads(world, "copilot-cli", GOOD);
      if (delivery === "reporter") await loads(world, "codex", GOOD);
    },
    async [`an allowlist admits those that it can list, and says which, by ${delivery}`](world) {
      await release(world, "allowlist", delivery);
      await loads(world, "claude-code", ["good-root", "good-data", "good-skill"]);
      await loads(world, "copilot-cli", []);
      await loads(world, "codex", GOOD);
    },
  };
}

export const steps: Steps = {
  async "enrols with a plugin in three clients"(world) {
    installPlugins(world);
    write(world, "project/.git/HEAD", "");
    write(world, ".claude.json", {
      projects: { [join(world.home, "project")]: { hasTrustDialogAccepted: true } },
    });
    await exits(0, world.device.enroll());
    await world.service.call("POST /rules", { action: "deny", server: "npm:bad", reason: "malware" });
    await world.service.call("POST /rules", {
      action: "allow",
      server: "npm:good",
      versions: "^1.0.0",
      reason: "reviewed",
    });
  },

  ...pluginSteps("reporter"),
  ...pluginSteps("mdm"),

  async "gives each client's verdict on a server of .mcp.json"(world) {
    for (const path of [".claude/plugins", ".claude/skills", ".copilot/installed-plugins"])
      rmSync(join(world.home, path), { recursive: true });
    const mcpServers = serversOf({ "good-home": [join(world.home, "project")], "good-plain": [] });
    write(world, "project/.mcp.json", { mcpServers });
    write(world, "project/.claude/settings.local.json", { enableAllProjectMcpServers: true });
    await release(world, "allowlist", "mdm");
    await loads(world, "claude-code", ["good-home", "good-plain"]);
    await loads(world, "copilot-cli", ["good-plain"]);

    write(world, "policy.yaml", {
      version: 1,
      groups: { default: { mode: "allowlist", delivery: "mdm" } },
      rules: [{ action: "allow", server: "npm:good", versions: "^1.0.0", reason: "reviewed" }],
    });
    const scan = ["scan", "--home", world.home, "--json", "--policy", join(world.home, "policy.yaml")];
    const { servers } = JSON.parse((await world.device.ambit(scan)).stdout).accounts[0];
    assert.match(servers.find(({ name }: any) => name === "good-home").reason, /^Copilot CLI: /);
  },

  async "goes by Copilot CLI's own switches and checks, and not by Claude Code's"(world) {
    const all = ["good", "bad"].flatMap((each) =>
      ["off", "overridden", "local", "number", "copilot"].map((name) => [
        `${each}-${name}`,
        ["--token", TOKEN],
      ]),
    );
    const mcpServers = serversOf(Object.fromEntries(all));
    for (const each of ["good", "bad"]) {
      mcpServers[`${each}-local`].type = "local";
      mcpServers[`${each}-number`].env = { PORT: 1 };
    }
    write(world, "project/.mcp.json", { mcpServers });
    write(world, "project/.claude/settings.local.json", {
      enableAllProjectMcpServers: true,
      disabledMcpjsonServers: ["good-off", "bad-off"],
    });
    const local = {
      hasTrustDialogAccepted: true,
      mcpServers: serversOf({ "good-overridden": [], "bad-overridden": [] }),
    };
    write(world, ".claude.json", { projects: { [join(world.home, "project")]: local } });
    write(world, ".copilot/settings.json", { disabledMcpServers: ["good-copilot", "bad-copilot"] });
    await release(world, "monitor", "mdm");
    await loads(world, "claude-code", ["good-overridden", "good-copilot"]);
    await loads(world, "copilot-cli", ["good-off", "good-overridden", "good-local"]);
  },
};
