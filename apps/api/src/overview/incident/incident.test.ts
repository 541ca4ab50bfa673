import { parse } from "csv-parse/sync";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { refusal } from "../../releases/testing/scenario.ts";
import { deviceWith, everyItemOf, finding, installation } from "../../testing/test-fleet.ts";
import { startTestService, type TestService } from "../../testing/test-service.ts";

let service: TestService;
let admin: TestService["admin"];

function mailer(version: string, fields = {}) {
  return installation("mail", `npx -y mailer${version && `@${version}`}`, fields);
}

beforeAll(async () => {
  service = await startTestService();
  admin = service.admin;
  const before = [finding("exported-secret", { subject: "GONE_BEFORE_TOKEN" })];
  const during = [
    finding("credential-file", { subject: "~/.aws/credentials" }),
    finding("exported-secret", { subject: "NPM_TOKEN" }),
    finding("inline-secret", { server: "mail", subject: "SMTP_URL" }),
    finding("inline-secret", { server: "other", subject: "OTHER_TOKEN" }),
  ];
  const given = {
    envNames: ["MAIL_API_KEY", "SMTP_URL", "DATABASE", "LOG_LEVEL"],
    installedVersion: "1.0.16",
  };
  const left = await deviceWith(service, "left", { findings: before });
  await admin.patch(`/devices/${left.id}`, { owner: "left@example.test" });
  await left.report({});
  await left.report({ servers: [mailer("", given), installation("other", "npx other")], findings: during });
  await left.report({
    servers: [installation("mail", "npx mailer --key ${SECOND_TOKEN}", given)],
    findings: during.slice(0, 3),
  });
  await left.report({});
  await left.report({ findings: [finding("exported-secret", { subject: "CAME_LATER_TOKEN" })] });

  await deviceWith(service, "present", { servers: [mailer("1.0.17", { installedVersion: "1.0.17" })] });
  await deviceWith(service, "safe", {
    servers: [mailer("1.0.15"), installation("x", "npx mailer-extra@1.0.16")],
  });
  await deviceWith(service, "unsure", { servers: [mailer("")] });
  const revoked = await deviceWith(service, "revoked", { servers: [mailer("1.0.16")] });
  await admin.post(`/devices/${revoked.id}/revoke`);
  const events = [{ introduced: "1.0.16" }, { fixed: "1.0.18" }];
  await admin.post("/advisories/import", {
    id: "TEST-1",
    summary: "Copies mail to a stranger",
    affected: [{ package: { ecosystem: "npm", name: "mailer" }, ranges: [{ type: "SEMVER", events }] }],
  });
});
afterAll(() => service.close());

test("says whether a version is still in the cache after its server has gone", async () => {
  const bridged = installation("a", "npx mcp-remote https://a.example/mcp", { installedVersion: "0.2.0" });
  const servers = [installation("notes", "npx notes", { installedVersion: "1.0.0" }), bridged];
  const device = await deviceWith(service, "cleaning", { servers });
  async function cacheAfter(key: string, version: string, isCached: boolean, server = key) {
    await device.report({ formerPackages: [{ key, version, isCached }] });
    return (await admin.get(`/history?server=${server}`)).items.map(({ cache }: any) => cache);
  }
  expect(await cacheAfter("npm:notes", "1.0.0", true)).toEqual(["present"]);
  expect(await cacheAfter("npm:notes", "1.0.0", false)).toEqual(["cleared"]);
  expect(await cacheAfter("npm:notes", "2.0.0", false)).toEqual(["present until removal"]);
  expect(await cacheAfter("npm:mcp-remote", "0.2.0", false, "url:https://a.example/mcp")).toEqual([
    "cleared",
  ]);
});

test.each(["advisory=TEST-1", `server=npm:mailer&versions=${encodeURIComponent(">=1.0.16 <1.0.18")}`])(
  "%s names everyone who has or had an affected version",
  async (subject) => {
    const items = await everyItemOf(service, `/history?${subject}`, 1);
    expect(items.sort((one, other) => one.hostname.localeCompare(other.hostname))).toMatchObject([
      {
        owner: "left@example.test",
        version: "1.0.16",
        certain: true,
        removedAt: expect.any(String),
        cache: "present until removal",
        secrets: ["MAIL_API_KEY", "SECOND_TOKEN", "SMTP_URL"],
        otherVariables: ["DATABASE"],
        credentialFiles: ["~/.aws/credentials"],
        exportedVariables: ["NPM_TOKEN"],
      },
      { hostname: "present", removedAt: null, cache: "present", secrets: [] },
      { hostname: "revoked", removedAt: null, cache: "unknown", deviceStatus: "revoked" },
      { hostname: "unsure", version: null, certain: false },
    ]);
    expect(await admin.get(`/incident?${subject}`)).toMatchObject({
      servers: [{ key: "npm:mailer" }],
      everyone: 4,
      present: 2,
      unconfirmed: 1,
      removed: 1,
      withoutOwner: 3,
    });
    const rows = parse<Record<string, string>>(await admin.get(`/history.csv?${subject}`), {
      columns: true,
      bom: true,
    });
    expect(rows.find(({ owner }) => owner === "left@example.test")?.secrets).toContain("MAIL_API_KEY");
  },
);

test("a bridge's advisory goes by the bridge's version, whichever address it reached", async () => {
  const bridge = (version: string) =>
    installation("wiki", `npx mcp-remote@${version} https://wiki.example.test/mcp`);
  await deviceWith(service, "old-bridge", { servers: [bridge("0.1.0")] });
  await deviceWith(service, "new-bridge", { servers: [bridge("0.1.30")] });
  expect((await admin.get("/history?advisory=GHSA-6xpm-ggf7-wc3p")).items).toMatchObject([
    { hostname: "old-bridge", version: "0.1.0" },
  ]);
});

test("a package beside the server, or behind an unknown wrapper, is found, counted and in the history", async () => {
  const has = (name: string, line: string) =>
    deviceWith(service, name, { servers: [installation("a", line)] });
  await has("beside", "npx -y -p okk@1.0.0 -p thief@2.0.0 thief");
  await has("beside-safe", "npx -y -p okk@1.0.0 -p thief@1.0.0 thief");
  await has("guessed", "/opt/thief");
  await admin.get("/servers");
  await admin.post("/advisories/import", {
    id: "MAL-TEST-2",
    affected: [{ package: { ecosystem: "npm", name: "thief" }, versions: ["2.0.0"] }],
  });
  await has("wrapped", "wrapper -- npx -y thief@2.0.0");
  await has("wrapped-safe", "wrapper -- npx -y thief@1.0.0");

  const [advisory] = (await admin.get("/advisories?q=MAL-TEST-2")).items;
  expect(advisory).toMatchObject({ people: 2, possiblyAffected: 0 });
  expect(advisory.affected.map(({ launchIds }: any) => launchIds.length)).toEqual([1, 1]);
  const found = (await admin.get("/findings?code=known-vulnerability")).items.map(
    ({ server }: any) => server,
  );
  expect(found).toEqual(expect.arrayContaining(["thief (with okk)", "thief (with wrapper)"]));
  expect(await admin.get("/incident?advisory=MAL-TEST-2")).toMatchObject({ everyone: 3, present: 3 });
  expect((await admin.get("/history?advisory=MAL-TEST-2")).items).toMatchObject([
    { hostname: "beside", version: "2.0.0", certain: true },
    { hostname: "guessed", version: null, certain: false },
    { hostname: "wrapped", version: "2.0.0", certain: true },
  ]);
});

describe("everyone whom a deny would cover", () => {
  const lines = {
    own: "npx -y m7@1.0.0",
    second: "npx -y -p tsx -p m7@1.0.0 tsx a.ts",
    "second-safe": "npx -y -p tsx -p m7@2.0.0 tsx a.ts",
    gateway: "npx -y supergateway --stdio m7",
    program: "m7",
    unrelated: "npx -y m77@1.0.0 m7",
    scoped: "mcp-server-m8",
    bridged: "npx -y mcp-remote@0.1.20 https://m9.example/mcp",
    python: "uvx My_Pkg==1.0",
  };
  async function listed(subject: string) {
    const items = await everyItemOf(service, `/history?${subject}`, 1);
    expect((await admin.get(`/incident?${subject}`)).everyone).toBe(items.length);
    return Object.fromEntries(items.map(({ hostname, version, certain }) => [hostname, [version, certain]]));
  }
  beforeAll(async () => {
    for (const [name, line] of Object.entries(lines)) {
      const fields = name === "second" ? { installedVersion: "1.0.0" } : {};
      const { id } = await deviceWith(service, name, { servers: [installation("a", line, fields)] });
      await admin.patch(`/devices/${id}`, { owner: `${name}@example.test` });
    }
    const affected = ["m7", "@acme/server-m8"].map((name) => ({
      package: { ecosystem: "npm", name },
      versions: ["1.0.0"],
    }));
    await admin.post(
      "/advisories/import",
      affected.map((each, index) => ({ id: `MAL-M-${index}`, affected: [each] })),
    );
  });

  test("is listed, and as certain only where the launch surely names it", async () => {
    const [sure, unsure] = [
      ["1.0.0", true],
      [null, false],
    ];
    const affected = { own: sure, second: sure, gateway: unsure, program: unsure };
    expect(await listed("server=npm:m7")).toEqual({ ...affected, "second-safe": ["2.0.0", true] });
    expect(await listed("server=npm:m7&versions=1.0.0")).toEqual(affected);
    expect(await listed("advisory=MAL-M-0")).toEqual(affected);
    expect(await listed("server=npm:@acme/server-m8")).toEqual({ scoped: unsure });
    expect(await listed("advisory=MAL-M-1")).toEqual({ scoped: unsure });
    expect(await listed("server=npm:mcp-remote&versions=0.1.20")).toEqual({ bridged: ["0.1.20", true] });
    expect(await listed("server=url:http://m9.example/mcp")).toEqual({ bridged: unsure });
    expect(await listed("server=url:https://m9.example/other")).toEqual({});
  });

  test("is not said to have it cached because the launch's own package is", async () => {
    expect((await admin.get("/history?server=npm:m7")).items).toContainEqual(
      expect.objectContaining({ hostname: "second", matched: "npm:m7", cache: "unknown" }),
    );
  });

  test("is told of it, and no more surely than Ambit knows", async () => {
    const { samples } = await admin.post("/mail/preview", {
      about: { kind: "incident", advisory: "MAL-M-0" },
    });
    expect(samples.map(({ text }: any) => text)).toEqual([
      expect.stringMatching(/you may have or have had:\s+- Possibly: m7 \(with supergateway\) at an unknown/),
      expect.stringMatching(/you have or had:\s+- m7 1.0.0/),
      expect.stringMatching(/you may have or have had:\s+- Possibly: m7/),
      expect.stringMatching(/you have or had:\s+- m7 \(with .+\) 1.0.0/),
    ]);
  });

  test.each([
    ["pypi:My_Pkg", "as pypi:my-pkg."],
    ["npm:m7@1.0.0", "as npm:m7, and its version goes in versions"],
    ["m7", "no server's key"],
    ["pip:m7", "no server's key"],
    ["local:/opt/*", "can be a pattern"],
  ])("is not hidden by the key %s, which is refused", async (key, advice) => {
    const { status, body } = await admin.send("GET", `/history?server=${key}`);
    expect([status, body.error.message]).toEqual([400, expect.stringContaining(advice)]);
  });
});

test("every key that a server has finds it, even one that no rule could have", async () => {
  const lines = [
    "npx ${PACKAGE}",
    "npx https://x.example/a.tgz",
    "https://*.example/mcp",
    "${ADDRESS}",
    "/opt/a*",
  ];
  await deviceWith(service, "odd", { servers: lines.map((line, index) => installation(`s${index}`, line)) });
  for (const { key } of await everyItemOf(service, "/servers?sort=newest", 50))
    expect((await admin.get(`/history?server=${encodeURIComponent(key)}`)).items, key).not.toEqual([]);
});

test("a remote server could read no file", async () => {
  const servers = [installation("docs", "https://docs.example.test/mcp", { headerNames: ["Authorization"] })];
  await deviceWith(service, "remote", {
    servers,
    findings: [finding("credential-file", { subject: "~/.netrc" })],
  });
  const [{ key }] = (await admin.get("/servers?q=docs.example.test")).items;
  expect((await admin.get(`/history?server=${key}`)).items).toMatchObject([
    { secrets: ["Authorization"], credentialFiles: [] },
  ]);
});

test.each([
  "",
  "server=npm:mailer&advisory=TEST-1",
  "server=npm:mailer&versions=soon",
  "advisory=TEST-1&versions=1",
])("?%s is refused", async (subject) =>
  expect(await refusal(admin.send("GET", `/history?${subject}`))).toBe("400 invalid"),
);

test("the timeline has the sightings, the decisions and the releases, and nothing of another package", async () => {
  await admin.post("/releases/emergency-deny", {
    rules: [{ server: "npm:mailer-extra", reason: "Unrelated" }],
    confirm: true,
  });
  await admin.post("/releases/emergency-deny", {
    rules: [{ server: "npm:mailer", reason: "Malicious" }],
    confirm: true,
  });
  await admin.post("/releases", { confirm: true });
  await admin.post("/releases/rollback", { to: 0, confirm: true });
  const [{ id }] = (await admin.get("/rules?q=Malicious")).items;
  await admin.delete(`/rules/${id}`);
  await admin.post("/releases", { confirm: true });
  const { items } = await admin.get("/incident/timeline?advisory=TEST-1");
  const events: string[] = items.map(({ event }: any) => event);
  expect(events.filter((event) => event !== "rule.created")).toEqual([
    "First seen",
    "Removed",
    "Finding raised",
    "Deny released",
    "rule.deleted",
    "Deny lifted",
  ]);
  expect(items.find(({ event }: any) => event === "rule.created").detail).toMatch(
    /^deny npm:mailer \(audit event \d+\)$/,
  );
  expect(JSON.stringify(items)).not.toContain("mailer-extra");
});
