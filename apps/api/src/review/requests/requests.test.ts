import { randomUUID } from "node:crypto";
import type { Finding, Installation } from "@ambit/schema";
import { afterAll, beforeAll, expect, test } from "vitest";
import { outbox } from "../../access/webhooks/tables.ts";
import { requests } from "../../fleet/requests/tables.ts";
import { fakeToken, installed, newGroup, npx, refusal } from "../../releases/testing/scenario.ts";
import { finding } from "../../testing/test-fleet.ts";
import { startTestService, type TestService } from "../../testing/test-service.ts";

let service: TestService;
let admin: TestService["admin"];
beforeAll(async () => {
  service = await startTestService();
  admin = service.admin;
  await admin.post("/webhooks", {
    name: "Requests",
    url: "https://hooks.example.test/ambit",
    events: ["request"],
  });
});
afterAll(() => service.close());

function asking(installation: object, account = "dev-1") {
  return { id: randomUUID(), account, installation, reason: "For the data migration" };
}

/** From a new device of the group, which has the server. */
async function ask(
  group: Awaited<ReturnType<typeof newGroup>>,
  server: Installation,
  findings: Finding[] = [],
) {
  const request = asking(server);
  await (await group.enrol([server], { findings })).post("/device/requests", request);
  const [{ suggestedRule }] = (await admin.get("/requests?limit=1")).items;
  return { path: `/requests/${request.id}`, suggestedRule };
}

test("a device's request is redacted, becomes a draft rule, and is answered to that device alone", async () => {
  const group = await newGroup(service);
  const [device, other] = [await group.enrol(), await group.enrol()];
  const request = asking(
    installed("tracker", { command: [...npx("tracker"), "--token", fakeToken], envNames: ["REGION"] }),
  );
  await device.post("/device/requests", request);
  await device.post("/device/requests", request);
  await other.post("/device/requests", { ...request, reason: "Someone else's id" });

  const { items } = await admin.get("/requests?status=pending");
  expect(items).toMatchObject([
    { id: request.id, reason: request.reason, device: { id: device.id }, problems: [] },
  ]);
  const stored = JSON.stringify([
    await service.db.select().from(requests),
    await service.db.select().from(outbox),
  ]);
  expect(stored).toContain("dev-1 asks for tracker");
  expect(stored).not.toContain(fakeToken);

  const { requestsTag } = await device.checkIn();
  const { ruleId } = await admin.post(`/requests/${request.id}/approve`, {});
  expect(await admin.get(`/rules/${ruleId}`)).toMatchObject({
    status: "draft",
    server: "npm:tracker",
    versions: "1.0.0",
    provide: { env: { REGION: "${REGION}" } },
  });
  expect((await device.checkIn()).requestsTag).not.toBe(requestsTag);
  expect((await device.get("/device/requests")).items).toMatchObject([
    { id: request.id, status: "approved" },
  ]);
  expect((await other.get("/device/requests")).items).toEqual([]);
  expect(await refusal(admin.send("POST", `/requests/${request.id}/decline`, { answer: "No" }))).toBe(
    "409 already-answered",
  );
});

test("members see their own requests and the answers", async () => {
  const [member, other] = [await service.person("member"), await service.person("member")];
  const { id } = await member.post("/requests", {
    name: "docs",
    url: "https://docs.example.test/mcp",
    reason: "To search the docs",
  });
  expect((await other.get("/requests")).items).toEqual([]);
  expect((await admin.send("POST", `/requests/${id}/decline`, { answer: " " })).status).toBe(400);
  await admin.post(`/requests/${id}/decline`, { answer: "Use the wiki server" });
  expect((await member.get("/requests")).items).toMatchObject([
    { id, status: "declined", answer: "Use the wiki server" },
  ]);
  expect((await member.send("POST", "/requests", { name: "nothing", reason: "No launch" })).status).toBe(400);
});

test("nobody approves their own request, wherever they made it", async () => {
  const approver = await service.person("approver", "account.a@example.test");
  const device = await (await newGroup(service)).enrol();
  const ids = [(await approver.post("/requests", { name: "own", command: npx("own"), reason: "Needed" })).id];
  for (const account of ["account.a", "CORP\\Account.A", "accounta", "account.a@corp.test"]) {
    const request = asking(installed("own"), account);
    await device.post("/device/requests", request);
    ids.push(request.id);
  }
  for (const id of ids)
    expect(await refusal(approver.send("POST", `/requests/${id}/approve`, {}))).toBe("403 own-request");

  const colleague = await service.person("approver", "account.b@example.test");
  const ruleIds = new Set();
  for (const id of ids) ruleIds.add((await colleague.post(`/requests/${id}/approve`, {})).ruleId);
  expect(ruleIds.size).toBe(1);
});

test("a request stays pending when its rule is refused", async () => {
  const member = await service.person("member");
  const { id, problems } = await member.post("/requests", {
    name: "any",
    command: ["${PROGRAM}"],
    reason: "Needed",
  });
  expect(problems).not.toEqual([]);
  expect(await refusal(admin.send("POST", `/requests/${id}/approve`, {}))).toBe("400 rule-refused");
  const rule = { action: "allow", serverCommand: npx("exact"), reason: "Pinned" };
  expect((await admin.post(`/requests/${id}/approve`, { rule, answer: "As one program" })).answer).toBe(
    "As one program",
  );
});

test("the form's variables and headers reach the rule, and the requester's reason does not", async () => {
  const member = await service.person("member");
  const launch = { command: [...npx("formed"), "--token", fakeToken], envNames: ["FORMED_API_KEY"] };
  const checked = await member.post("/requests/check", launch);
  expect(checked).toMatchObject({ serverKey: "npm:formed", hasSecret: true, problems: [] });
  expect(JSON.stringify(checked)).not.toContain(fakeToken);
  expect(await refusal(member.send("POST", "/requests/check", { ...launch, envNames: ["KEY=value"] }))).toBe(
    "400 invalid",
  );
  const remote = { url: "https://formed.example.test/mcp", headerNames: ["Authorization"] };
  for (const [asked, given] of [
    [launch, "FORMED_API_KEY"],
    [remote, "Authorization"],
  ] as const) {
    const { id } = await member.post("/requests", {
      ...asked,
      name: given.toLowerCase(),
      reason: "For the secret merger",
    });
    const rule = JSON.stringify(
      await admin.get(`/rules/${(await admin.post(`/requests/${id}/approve`, {})).ruleId}`),
    );
    expect(rule).toContain(`"${given}":`);
    expect(rule).not.toContain("merger");
  }
});

test("mail is off until it is set up", async () => {
  expect(await admin.get("/mail")).toMatchObject({ items: [], sender: null });
  expect(await refusal(admin.send("POST", "/mail/test", { to: "a@example.test" }))).toBe("409 mail-off");
});

test("answered requests are forgotten after the retention period, and pending ones never", async () => {
  const { id } = await admin.post("/requests", {
    name: "waiting",
    command: npx("waiting"),
    reason: "Needed",
  });
  await service.db.execute(
    "update requests set created_at = created_at - interval '2 years', answered_at = answered_at - interval '2 years'",
  );
  await service.runJob("forget-expired");
  expect((await admin.get("/requests")).items).toMatchObject([{ id }]);
});

test("the catalogue lists what is released, with configs to copy", async () => {
  const group = await newGroup(service, { mode: "allowlist", reporterPaths: { linux: "/opt/ambit/ambit" } });
  const member = await service.person("member");
  await group.allow("listed-plain", { provide: { env: { API_TOKEN: "${API_TOKEN}" } } });
  await group.allow("listed-guarded", { guard: {} });
  await group.allow("listed-pattern", { serverCommand: undefined, serverUrl: "https://*.corp.test/*" });
  await group.allow("listed-windows", { serverCommand: ["cmd", "/c", ...npx("listed-windows")] });
  await group.deny("listed-denied");
  await group.publish();
  await group.allow("listed-draft");

  const { items, groups } = await member.get(`/catalogue?group=${group.name}&platform=linux&q=listed`);
  expect(groups).toContain(group.name);
  expect(items).toMatchObject([
    { name: "listed-guarded", guarded: true, command: ["/opt/ambit/ambit", "guard", "listed-guarded"] },
    { name: "listed-pattern", configs: [] },
    { name: "listed-plain", variables: ["API_TOKEN"] },
  ]);
  const configs = Object.fromEntries(items[2].configs.map(({ client, content }: any) => [client, content]));
  expect(JSON.parse(configs["claude-code"]).mcpServers["listed-plain"].args).toEqual([
    "-y",
    "listed-plain@1.0.0",
  ]);
  expect(configs.codex).toContain("[mcp_servers.listed-plain]");
});

test("the catalogue carries nobody's login or path, whatever kind of rule holds it", async () => {
  const group = await newGroup(service, { delivery: "reporter" });
  const lines = [
    "node /mnt/c/Users/dev-1/private/index.js",
    "node ${HOME}/private/index.js",
    "/data/private/server",
    "doppler run -- npx -y wrapped@1.0.0 /data/private",
    "npx -y open@1.0.0 /data/private",
  ];
  await group.enrol(lines.map((line, index) => installed(`own-${index}`, { command: line.split(" ") })));
  const proposals = (await admin.get(`/rule-proposals?group=${group.name}`)).items;
  await admin.post("/rules/bulk", { rules: proposals.map(({ rule }: any) => rule) });
  await group.allow("folder", { serverCommand: undefined, server: "script:${HOME}/code/*" });
  await group.allow("guarded", { serverCommand: undefined, server: "local:/data/private/other", guard: {} });
  const script = installed("asked", { command: ["node", "${HOME}/private/asked.js"] });
  await admin.post(`${(await ask(group, script)).path}/approve`, {});
  await group.publish();

  const { items } = await (await service.person("member")).get(`/catalogue?group=${group.name}`);
  expect(JSON.stringify(items)).not.toContain("private");
  expect(items.map(({ name }: any) => name)).toEqual(expect.arrayContaining(["folder", "guarded", "own-4"]));
});

test("a suggestion never loosens a rule, in the requester's group or in another", async () => {
  const [strict, open] = [
    await newGroup(service, { mode: "allowlist" }),
    await newGroup(service, { mode: "allowlist" }),
  ];
  const limits = { guard: { sandbox: "required" }, arguments: { forbidden: ["--write"] } };
  await strict.allow("fenced", {
    serverCommand: undefined,
    server: "npm:fenced",
    versions: "^1.0.0",
    ...limits,
  });
  const approver = await service.person("approver");

  const elsewhere = await ask(open, installed("fenced"));
  const { ruleId } = await approver.post(`${elsewhere.path}/approve`, {});
  expect(await admin.get(`/rules/${ruleId}`)).toMatchObject({ groups: [open.name] });

  const newer = await ask(strict, installed("fenced", { command: ["npx", "-y", "fenced@2.0.0"] }));
  expect(newer.suggestedRule).toMatchObject({ ...limits, versions: "2.0.0", groups: [strict.name] });

  const { path, suggestedRule } = await ask(strict, installed("fenced"));
  expect(suggestedRule).toMatchObject({ ...limits, versions: "^1.0.0" });
  expect((await approver.post(`${path}/denies`, {})).cautions).toEqual([
    expect.stringContaining("only through the guard"),
  ]);
  const rule = { action: "allow", server: "npm:fenced", versions: "1.0.0", reason: "Asked for" };
  expect((await approver.post(`${path}/denies`, { rule })).cautions).toEqual([
    expect.stringContaining(
      `bypass the guard and argument limits of the rule for npm:fenced ^1.0.0 in ${strict.name}`,
    ),
  ]);
});

test("a member's request goes by their device's group, and shows them nothing of the draft", async () => {
  const group = await newGroup(service);
  const member = await service.person("member", "account.c@example.test");
  await admin.patch(`/devices/${(await group.enrol()).id}`, { owner: "account.c@example.test" });
  await group.allow("unreleased", { guard: {} });
  const asked = await member.post("/requests", {
    name: "unreleased",
    command: npx("unreleased"),
    reason: "Needed",
  });
  expect(asked.suggestedRule.guard).toBeUndefined();
  expect((await admin.get("/requests?q=unreleased")).items).toMatchObject([
    { suggestedRule: { guard: {}, groups: [group.name] } },
  ]);
});

test.each([
  ["an open finding", "reporter", "claude-code", "${HOME}", "It is given the home folder."],
  ["a path, in a client that goes by names", "mdm", "gemini-cli", "/srv/notes", "reporter delivery"],
] as const)(
  "the approver is told when a launch would stay blocked for %s",
  async (_cause, delivery, client, folder, why) => {
    const group = await newGroup(service, { mode: "allowlist", delivery });
    const server = installed("files", { client, command: [...npx(`files-${delivery}`), folder] });
    const findings =
      folder === "${HOME}"
        ? [finding("broad-filesystem", { server: "files", subject: "the home folder" })]
        : [];
    const { path } = await ask(group, server, findings);
    expect((await admin.post(`${path}/denies`, {})).cautions).toEqual([expect.stringContaining(why)]);
    expect((await admin.post(`${path}/approve`, {})).answer).toContain(why);
  },
);

test("a suggestion that would bypass a rule's digest is approved only when it is sent as the rule", async () => {
  const group = await newGroup(service, { mode: "allowlist" });
  await group.allow("bound", { digest: `sha256:${"a".repeat(64)}` });
  const later = await ask(group, installed("bound", { command: ["npx", "bound@2.0.0"] }));
  expect((await admin.post(`${later.path}/approve`, {})).status).toBe("approved");
  const { path, suggestedRule } = await ask(group, installed("bound", { command: ["bunx", "bound@1.0.0"] }));
  expect(await refusal(admin.send("POST", `${path}/approve`, {}))).toBe("409 rule-needed");
  expect((await admin.post(`${path}/approve`, { rule: suggestedRule })).status).toBe("approved");
});

test("the approver is told when exclusive mode would provide the server without its folder", async () => {
  const group = await newGroup(service, { mode: "exclusive" });
  const { path } = await ask(group, installed("rooted", { command: [...npx("rooted"), "/srv/notes"] }));
  expect((await admin.post(`${path}/denies`, {})).cautions).toEqual([
    expect.stringContaining("stay blocked"),
  ]);
});

test.each([
  ["allowlist", "mdm"],
  ["allowlist", "reporter"],
  ["exclusive", "mdm"],
])("a launch that will load has no cautions in %s mode under %s delivery", async (mode, delivery) => {
  const group = await newGroup(service, { mode, delivery });
  const name = `${mode}-${delivery}`;
  for (const fields of [
    { command: ["bunx", `${name}@1.0.0`, "--token", fakeToken] },
    { command: ["doppler", "run", "--", ...npx(name), "--token", fakeToken] },
    { command: npx(name), client: "codex" as const },
    { command: npx(name), client: "gemini-cli" as const },
    { url: `https://${name}.example.test/mcp` },
  ]) {
    const { path } = await ask(group, installed(name, fields));
    expect((await admin.post(`${path}/denies`, {})).cautions, JSON.stringify(fields)).toEqual([]);
  }
});
