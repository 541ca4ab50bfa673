import { expect, it, onTestFinished, vi } from "vitest";
import { holdRelease } from "../../state/index.ts";
import { releaseOf, scratchState, signedRelease, testKey } from "../../state/testing/scratch.ts";
import { createDevice } from "../testing/device.ts";

const hooksOf = (...commands: string[]) => ({
  Stop: [{ hooks: commands.map((command) => ({ type: "command", command })) }],
});
const npx = (...args: string[]) => ({ command: "npx", args: ["example-mcp@1.0.0", ...args] });
const container = (variable: string) => ({ command: "docker", args: ["run", "-e", variable, "example/mcp"] });

it("uploads none of the secrets that are written in unusual ways", async () => {
  const [key, path, instance] = [
    "0f3c1d2e4b5a69788796a5b4c3d2",
    "a1b2c3d4e5f6a7",
    "7d1e22aa-4b5a-6978-8796-a5b4c3d2e1f0",
  ];
  const device = createDevice();
  device.write({
    "~/.claude/settings.json": {
      hooks: hooksOf("curl -su bob:tulip-one https://hooks.example", "SESAME=tulip-two ./notify"),
    },
    "~/.claude.json": {
      mcpServers: {
        fish: { command: "fish", args: ["-c", "set -x DB_PASSWORD tulip-three; npx example-mcp"] },
        wallet: container("WALLET_SEED=tulip river stone"),
        codes: container("TOTP_SEED=TULIPY3DPEHPK3PX"),
        unnamed: container("SESAME=tulip-four"),
        key: npx(`hb_${key}`),
        path: { type: "http", url: `https://mcp.example/${path}` },
        instance: { type: "http", url: `https://mcp.example/mcp?instance_id=${instance}` },
      },
    },
  });
  const account = await device.scan();
  expect([account.servers.length, account.hooks.length]).toEqual([7, 2]);
  expect(JSON.stringify(account)).not.toMatch(new RegExp(`tulip|${key}|${path}|${instance}`, "i"));
  // What is only withheld is no finding.
  const flagged = account.findingsOf("inline-secret").map(({ server, subject }) => server ?? subject ?? "");
  expect(flagged.sort()).toEqual(["Stop", "codes", "fish", "key", "wallet"]);
});

it("withholds an argument that is a secret elsewhere in the account's configs", async () => {
  const places = ["env", "header", "url", "hook", "settings", "profile"].map((place) => `tulipin${place}`);
  const device = createDevice();
  device.write({
    "~/.zshrc": "export DB_PASSWORD=tulipinprofile\n",
    "~/.claude/settings.json": {
      env: { API_TOKEN: "tulipinsettings" },
      hooks: hooksOf("notify --password tulipinhook", "login bob tulipinenv"),
    },
    "~/.cursor/mcp.json": {
      mcpServers: {
        env: { ...npx(), env: { DB_PASSWORD: "tulipinenv" } },
        header: { url: "https://mcp.example/mcp", headers: { Authorization: "Bearer tulipinheader" } },
        url: npx("postgres://app:tulipinurl@db.example/app"),
      },
    },
    "~/.claude.json": { mcpServers: { bare: npx("bob", ...places) } },
  });
  const account = await device.scan();
  expect(JSON.stringify(account)).not.toContain("tulip");
  expect(account.servers.find(({ name }) => name === "bare")?.command?.slice(2)).toEqual([
    "bob",
    ...places.map(() => "<redacted>"),
  ]);
});

it("finds no secret in a time format, a pattern or a secret's address", async () => {
  const hooks = ['echo "$(date -u +%H:%M:%S) done"', 'case "$row" in API_TOKEN=*) echo found;; esac'];
  const server = npx(
    "--secret_arn",
    "arn:aws:secretsmanager:us-east-1:123456789012:secret:prod/db-login-Ab3dEf",
  );
  const device = createDevice();
  device.write({
    "~/.claude/settings.json": { hooks: hooksOf(...hooks) },
    "~/.claude.json": { mcpServers: { server } },
  });
  const account = await device.scan();
  expect(account.findingsOf("inline-secret")).toEqual([]);
  expect(account.hooks.map(({ command }) => command).sort()).toEqual(hooks.sort());
  expect(account.servers[0]?.command).toEqual(["npx", ...server.args]);
});

it("reports a launch exactly once a released rule spells it out", async () => {
  const [approved, other] = [container("FLAVOUR=mint"), container("FLAVOUR=tulip")];
  const serverCommand = ["docker", ...approved.args];
  const directory = scratchState();
  vi.stubEnv("AMBIT_STATE_DIR", directory);
  onTestFinished(() => void vi.unstubAllEnvs());
  const device = createDevice();
  device.write({ "~/.claude.json": { mcpServers: { approved, other } } });
  const values = async () => (await device.scan()).servers.map(({ command }) => command?.[3]);
  expect(await values()).toEqual(["FLAVOUR=<redacted>", "FLAVOUR=<redacted>"]);
  const rules = [{ id: "r", action: "allow" as const, serverCommand, reason: "Reviewed" }];
  holdRelease(directory, signedRelease({ rules }), testKey.publicKey);
  expect(await values()).toEqual(["FLAVOUR=mint", "FLAVOUR=<redacted>"]);
});

it("goes by the release that its caller has verified", async () => {
  const approved = container("FLAVOUR=mint");
  const serverCommand = ["docker", ...approved.args];
  vi.stubEnv("AMBIT_STATE_DIR", scratchState());
  onTestFinished(() => void vi.unstubAllEnvs());
  const device = createDevice();
  device.write({ "~/.claude.json": { mcpServers: { approved } } });
  const release = releaseOf({ rules: [{ id: "r", action: "allow", serverCommand, reason: "Reviewed" }] });
  expect((await device.scan({ release })).servers[0]?.command).toEqual(serverCommand);
});
