import { expect, it } from "vitest";
import { createDevice } from "../scan/testing/device.ts";

async function scanOf(files: Record<string, object | string>) {
  const device = createDevice();
  device.write({ "~/.claude.json": {}, ...files });
  return device.scan();
}

const hook = (fields: object) => ({ hooks: { Stop: [{ hooks: [fields] }] } });

it.each([
  [{ permissions: { allow: ["Bash(PGPASSWORD=tulip psql:*)"] } }, ["permissions.allow"]],
  [
    {
      permissions: {
        allow: ["Bash(PGPASSWORD=$PW psql:*)", "Bash(gh auth token:*)", "Bash(export TOKEN=*)"],
      },
    },
    [],
  ],
  [{ apiKeyHelper: "echo 'tulip'" }, ["apiKeyHelper"]],
  [{ apiKeyHelper: "echo $GATEWAY_KEY" }, []],
  [hook({ type: "http", url: "https://a.example", headers: { Authorization: "Bearer tulip" } }), ["Stop"]],
  [hook({ type: "http", url: "https://a.example", headers: { Authorization: "Bearer $TOKEN" } }), []],
])("finds the secrets in the settings %j, and reports none", async (settings, subjects) => {
  const account = await scanOf({ "~/.claude/settings.json": settings });
  expect(account.findingsOf("inline-secret").map(({ subject }) => subject)).toEqual(subjects);
  expect(JSON.stringify(account)).not.toContain("tulip");
});

it("finds an export that follows another command", async () => {
  const profile = [
    "A_TOKEN=tulip; export A_TOKEN",
    "[ -f a ] && export B_TOKEN=tulip",
    "# a; export C_TOKEN=tulip",
  ];
  const account = await scanOf({ "~/.zshrc": profile.join("\n") });
  expect(account.findingsOf("exported-secret").map(({ subject }) => subject)).toEqual(["A_TOKEN", "B_TOKEN"]);
});

it("tells credential files under other names by what they hold", async () => {
  const account = await scanOf({
    "~/app/.envrc": "export API_KEY=tulip\n",
    "~/app/prod.env": 'PORT=1\r\nDB_PASSWORD="tulip"\r\n',
    "~/app/shop-0123456789ab.json": { private_key: "tulip" },
    "~/app/api/.envrc": "use flake\n",
    "~/app/example.env": "API_KEY=your-key-here\n",
    "~/app/chunk-0123456789ab.json": {},
  });
  expect(account.findingsOf("credential-file").map(({ subject }) => subject)).toEqual([
    "//**/.envrc",
    "//**/prod.env",
    "//**/shop-0123456789ab.json",
  ]);
});

it.each([
  ["~/app/.claude/settings.json", ["a"]],
  ["~/.claude/settings.json", ["a"]],
  ["~/app/.claude/settings.local.json", []],
])(
  "takes a server named in %s for approved in advance, unless it is the person's answer",
  async (path, servers) => {
    const account = await scanOf({
      "~/app/.mcp.json": { mcpServers: { a: { command: "a" }, b: { command: "b" } } },
      [path]: { enabledMcpjsonServers: ["a"] },
    });
    expect(account.findingsOf("auto-approved").map(({ server }) => server)).toEqual(servers);
  },
);
