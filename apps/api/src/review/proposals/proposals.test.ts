import type { Finding, Installation } from "@ambit/schema";
import fc from "fast-check";
import { afterAll, beforeAll, expect, test } from "vitest";
import {
  digestOf,
  enrollDevice,
  everyItemOf,
  finding,
  installation,
  osvRecord,
  serverPage,
} from "../../testing/test-fleet.ts";
import { startTestService, type TestService } from "../../testing/test-service.ts";

let service: TestService;
let hosts = 0;
beforeAll(async () => {
  service = await startTestService();
  await service.admin.post("/groups", { name: "pilot" });
});
afterAll(() => service.close());

async function someoneHas(
  launch: string,
  { group, findings = [], ...fields }: Partial<Installation> & { group?: string; findings?: Finding[] } = {},
) {
  const device = await enrollDevice(service, `host-${++hosts}`, { group });
  await device.report({ servers: [installation("it", launch, fields)], findings });
}

async function proposalFor(key: string, query = "") {
  const { id } = await serverPage(service, key);
  return (await service.admin.get(`/rule-proposals?servers=${id}&${query}`)).items[0];
}

async function accept({ rule, replaces }: any) {
  if (!replaces) return service.admin.post("/rules", rule);
  return service.admin.put(`/rules/${replaces.id}`, { ...rule, seen: { updatedAt: replaces.updatedAt } });
}

async function queued(key: string, group = "") {
  const query = `review=pending&key=${encodeURIComponent(key)}${group && `&group=${group}`}`;
  return (await service.admin.get(`/servers?${query}`)).items[0];
}

function allow(server: string, fields: object) {
  return service.admin.post("/rules", {
    action: "allow",
    reason: "Reviewed",
    server,
    versions: "1.0.0",
    ...fields,
  });
}

function importFlaw(id: string, name: string) {
  const fields = { summary: "Runs commands", database_specific: { severity: "HIGH" } };
  return service.admin.post("/advisories/import", osvRecord(id, name, "2.0.0", fields));
}

function causesOf({ coverage }: any) {
  return Object.fromEntries(coverage.reasons.map(({ cause, people }: any) => [cause, people]));
}

test("one rule covers every spelling, says who is left out, and takes the server out of the queue", async () => {
  await someoneHas("npx -y web@1.2.0 --isolated", { envNames: ["WEB_KEY", "RARE"] });
  await someoneHas("cmd /c npx web@1.10.0 --isolated --headless", { envNames: ["WEB_KEY"] });
  await someoneHas("pnpm dlx web@1.3.0 --isolated --token <redacted>", { envNames: ["WEB_KEY"] });
  await someoneHas("npx web@latest --isolated", { envNames: ["WEB_KEY"] });
  await someoneHas("npx --registry https://other.example web@9.0.0");

  const proposal = await proposalFor("npm:web");
  expect(proposal).toMatchObject({
    rule: {
      server: "npm:web",
      versions: "1.2.0 || 1.3.0 || 1.10.0",
      arguments: { required: ["--isolated"] },
    },
    heldBack: [],
    coverage: { covered: 2, leftOut: 3 },
  });
  expect(Object.keys(proposal.rule.provide.env)).toEqual(["WEB_KEY"]);
  expect(proposal.arguments[0]).toEqual({ argument: "--isolated", people: 4 });
  expect(causesOf(proposal)).toEqual({ secret: 1, unpinned: 1, unclear: 1 });
  expect(causesOf(await proposalFor("npm:web", "unpinned=true"))).toEqual({ secret: 1, unclear: 1 });
  expect((await service.admin.post("/rules/check", proposal.rule)).coverage).toEqual(proposal.coverage);

  await accept(proposal);
  expect(await queued("npm:web")).toBeUndefined();
  const { launches } = await serverPage(service, "npm:web");
  expect(launches.filter(({ review, gaps }: any) => review === "left out" && gaps[0].fix)).toHaveLength(3);
});

test("a version outside the range comes back as an update to that rule", async () => {
  await someoneHas("uvx notes==1.0");
  const { id } = await accept(await proposalFor("pypi:notes"));
  await someoneHas("uvx notes@2.0");
  expect(await queued("pypi:notes")).toMatchObject({ updates: ["2.0"] });

  const update = await proposalFor("pypi:notes");
  expect(update).toMatchObject({
    replaces: { id, rule: { versions: "1.0" } },
    rule: { versions: "1.0 || 2.0" },
  });
  await accept(update);
  expect(await queued("pypi:notes")).toBeUndefined();
  expect((await serverPage(service, "pypi:notes")).rules).toHaveLength(1);

  await someoneHas("uvx notes@3.0");
  await service.admin.post("/rules", { action: "deny", server: "pypi:notes", versions: "3.0", reason: "No" });
  expect(await queued("pypi:notes")).toBeUndefined();
});

test("each group is decided by itself, and another group's rule is never extended for it", async () => {
  await someoneHas("npx split@1.0.0", { group: "pilot" });
  await someoneHas("npx split@2.0.0");
  const rule = await accept(await proposalFor("npm:split", "group=pilot"));
  expect(rule).toMatchObject({ groups: ["pilot"], versions: "1.0.0" });
  expect(await queued("npm:split", "pilot")).toBeUndefined();
  expect(await queued("npm:split")).toMatchObject({ updates: [] });
  expect(await proposalFor("npm:split", "group=default")).toMatchObject({
    replaces: null,
    rule: { groups: ["default"], versions: "2.0.0" },
  });
  expect((await service.admin.send("GET", "/rule-proposals?group=nowhere")).status).toBe(404);
});

test.each([
  ["url:https://hooks.example/<redacted>/mcp", "https://hooks.example/<redacted>/mcp"],
  [
    "url:https://server.smithery.ai/@acme/tool/mcp",
    "npx -y @smithery/cli@latest run @acme/tool --key <redacted>",
  ],
])("%s leaves the queue, whether it is approved or denied", async (key, launch) => {
  await someoneHas(launch);
  for (const action of ["allow", "deny"]) {
    expect(await queued(key)).toBeDefined();
    const { id } = await accept({
      rule: { ...(await proposalFor(key, `action=${action}`)).rule, reason: "So" },
    });
    expect(await queued(key)).toBeUndefined();
    await service.admin.delete(`/rules/${id}`);
  }
});

test("where nobody pins, the rule names the cached version for them to pin", async () => {
  await someoneHas("npx loose", { installedVersion: "3.1.0" });
  const { rule, coverage } = await proposalFor("npm:loose");
  expect(rule).toMatchObject({ versions: "3.1.0" });
  expect(rule.unpinned).toBeUndefined();
  expect(coverage.reasons).toMatchObject([{ fix: "Pin it to 3.1.0." }]);
});

test("a launch with an open finding is left out until that is accepted", async () => {
  const findings = [finding("broad-filesystem", { server: "it", subject: "the home folder" })];
  await someoneHas("npx files@1.0.0 ${HOME}", { findings });
  expect((await proposalFor("npm:files")).heldBack).toEqual([expect.stringContaining("the home folder")]);
  await someoneHas("npx files@1.0.0 ${HOME}/code");
  const proposal = await proposalFor("npm:files");
  expect([proposal.heldBack, causesOf(proposal)]).toEqual([[], { finding: 1 }]);
  expect(proposal.rule.provide.command).toBeUndefined();

  await accept(proposal);
  const reviews = async () =>
    (await serverPage(service, "npm:files")).launches.map(({ review }: any) => review).sort();
  expect(await reviews()).toEqual(["approved", "left out"]);
  const [{ id }] = (await serverPage(service, "npm:files")).findings;
  await service.admin.put(`/findings/${id}/acceptance`, {
    reason: "Known",
    expiresAt: "2999-01-01T00:00:00Z",
  });
  expect(await reviews()).toEqual(["approved", "approved"]);
});

test("a vulnerable version stays out of the range, and holds back an update to it", async () => {
  await importFlaw("TEST-1", "flawed");
  await someoneHas("npx flawed@1.0.0");
  expect((await proposalFor("npm:flawed")).heldBack).toEqual([expect.stringContaining("TEST-1")]);
  await someoneHas("npx flawed@2.0.0");
  const proposal = await proposalFor("npm:flawed");
  expect(proposal).toMatchObject({ rule: { versions: "2.0.0" }, heldBack: [] });
  expect(proposal.versions).toContainEqual({ version: "1.0.0", people: 1, isVulnerable: true });

  await accept(proposal);
  expect((await proposalFor("npm:flawed")).heldBack).toHaveLength(1);
  const [{ denies }] = (await service.admin.get("/advisories?q=TEST-1")).items;
  expect(denies).toEqual([
    { action: "deny", server: "npm:flawed", versions: "<2.0.0", reason: "TEST-1: Runs commands" },
  ]);
  await service.admin.post("/rules/bulk", { rules: denies });
  expect(await queued("npm:flawed")).toBeUndefined();
});

test("own scripts are a server in each project, and one pattern decides them all", async () => {
  const keys = ["one", "two"].map((name) => `script:\${HOME}/code/${name}/build/index.js`);
  for (const name of ["one", "two"])
    await someoneHas("node build/index.js", { project: `\${HOME}/code/${name}` });
  const { rule, patterns } = await proposalFor(keys[0]!);
  expect(patterns).toEqual(
    ["/code/one/build", "/code/one", "/code", ""].map((folder) => `script:\${HOME}${folder}/*`),
  );
  await accept({ rule: { ...rule, server: patterns[2] } });
  for (const key of keys) expect(await queued(key)).toBeUndefined();
});

test("a server that no server rule could cover gets an exact rule", async () => {
  await someoneHas("npx --no-such-option odd@1.0.0");
  const proposal = await proposalFor("npm:odd");
  expect(proposal).toMatchObject({
    rule: { serverCommand: ["npx", "--no-such-option", "odd@1.0.0"] },
    coverage: { covered: 1, leftOut: 0 },
  });
});

test.each([
  ["npm:shadow", "./npx -y shadow@1.0.0", /other code|any program|project/],
  ["pypi:extra", "uvx --with other==1.0 extra==1.0", /--with/],
  ["pypi:opener", "uvx --with other==1.0 opener==1.0 --db-user ana", /login/],
])("an exact rule for %s is held back, so that somebody reads it", async (key, launch, why) => {
  await someoneHas(launch);
  expect(await proposalFor(key)).toMatchObject({
    rule: { serverCommand: launch.split(" ") },
    heldBack: expect.arrayContaining([expect.stringMatching(why)]),
  });
});

test("in an exclusive group, whoever has another launch than the provided one is left out", async () => {
  await service.admin.post("/groups", { name: "locked", mode: "exclusive" });
  await someoneHas("npx -y sole@1.0.0", { group: "locked" });
  await someoneHas("npx -y sole@1.0.0 ${HOME}/a", { group: "locked" });
  expect((await proposalFor("npm:sole")).coverage).toMatchObject({
    covered: 1,
    reasons: [{ cause: "client", people: 1, fix: expect.stringContaining("provided") }],
  });
});

test("a rule that provides one folder covers only that one in Gemini CLI's shared files", async () => {
  for (const folder of ["a", "b", "c"])
    await someoneHas(`npx -y one@1.0.0 --root=\${HOME}/${folder}`, { client: "gemini-cli" });
  const provide = { command: ["npx", "-y", "one@1.0.0", "--root=${HOME}/b"] };
  const { coverage } = await service.admin.post("/rules/check", {
    action: "allow",
    server: "npm:one",
    provide,
  });
  expect(coverage).toMatchObject({ covered: 1, leftOut: 2 });
});

test("a request suggests a server rule, which holds nothing of the requester's own", async () => {
  const ask = async (command: string) =>
    (await service.admin.post("/requests", { name: "db", reason: "Work", command: command.split(" ") }))
      .suggestedRule;
  const rule = await ask("npx -y asked@1.0.0 postgresql://someone@db.example/app");
  expect(rule).toMatchObject({ server: "npm:asked", versions: "1.0.0" });
  expect(JSON.stringify(rule)).not.toContain("someone");
  expect(JSON.stringify(await ask("npx -y asked@1.0.0 --db diary.db --host laptop.corp"))).not.toMatch(
    /diary|laptop/,
  );
  expect(await ask("npx asked")).toMatchObject({ server: "npm:asked", unpinned: true });
  expect(await ask("node build/index.js")).toMatchObject({ serverCommand: ["node", "build/index.js"] });
});

test("approving a request for a server does not pass over an exact deny of the launch that was asked for", async () => {
  const command = ["bunx", "barred@1.0.0", "--own"];
  const deny = await service.admin.post("/rules", { action: "deny", serverCommand: command, reason: "No" });
  const { id } = await service.admin.post("/requests", { name: "barred", reason: "Work", command });
  expect((await service.admin.post(`/requests/${id}/denies`, {})).items).toMatchObject([{ id: deny.id }]);
});

test("taking every proposal for any fleet empties its queue with one rule for each server", async () => {
  const launch = fc
    .tuple(
      fc.constantFrom("npx -y", "bunx", "cmd /c npx", "uvx", "docker run -i --rm"),
      fc.integer({ min: 0, max: 14 }),
      fc.constantFrom("", "@1.0.0", "@2.1.0"),
      fc.constantFrom("", " --read-only", " --key <redacted>", " ${HOME}/code"),
    )
    .map(([launcher, number, version, rest]) => {
      const wanted = launcher.startsWith("docker") ? version.replace("@", ":") : version;
      return `${launcher} any-${number}${wanted}${rest}`;
    });
  await service.admin.post("/groups", { name: "random" });
  const device = await enrollDevice(service, "random", { group: "random" });
  await device.report(
    ...fc
      .sample(fc.array(launch, { minLength: 5, maxLength: 9 }), { seed: 1, numRuns: 25 })
      .map((list, index) => ({
        name: `dev-${index}`,
        servers: list.map((each, place) => installation(`s${place}`, each)),
      })),
  );
  const proposals = await everyItemOf(service, "/rule-proposals?group=random", 7);
  expect(proposals.length).toBe((await everyItemOf(service, "/servers?group=random")).length);
  expect(proposals.flatMap(({ heldBack }) => heldBack)).toEqual([]);
  await service.admin.post("/rules/bulk", { rules: proposals.map(({ rule }) => rule) });
  expect((await service.admin.get("/servers?group=random&review=pending")).items).toEqual([]);
});

test("a server that everyone gives their own folders is proposed from all of its launches", async () => {
  const folders = Array.from({ length: 1500 }, (_, index) => `/work/${index}`);
  const device = await enrollDevice(service, "many-folders");
  await device.report({
    servers: folders.map((folder) => installation(folder, `npx disk@1.0.0 ${folder}`)),
  });
  for (let minor = 1; minor <= 8; minor++) {
    await someoneHas(`npx disk@1.${minor}.0 /own`);
    await someoneHas(`npx disk@latest /own/${minor}`);
  }
  const { rule, coverage, isPartial } = await proposalFor("npm:disk");
  expect(rule.versions.split(" || ")).toHaveLength(9);
  expect({ ...coverage, isPartial }).toMatchObject({ covered: 9, leftOut: 8, isPartial: false });
});

test("past a server's commonest launches a family is one row, and the counts stay exact", async () => {
  const folders = Array.from({ length: 260 }, (_, index) => `\${HOME}/work/${index}`);
  for (const own of [folders.slice(0, 150), folders.slice(100)]) {
    const device = await enrollDevice(service, `host-${++hosts}`);
    await device.report({ servers: own.map((folder) => installation(folder, `npx shelf@1.0.0 ${folder}`)) });
  }
  const check = (fields: object) =>
    service.admin.post("/rules/check", { action: "allow", server: "npm:shelf", ...fields });

  const proposal = await proposalFor("npm:shelf");
  const { matches } = await check({});
  expect(matches).toMatchObject({ launches: 260, installations: 310, people: 2 });
  expect(matches.items[0]).toMatchObject({
    command: ["npx", "shelf@1.0.0", "${HOME}/…"],
    pathsVary: true,
    installations: 60,
  });
  expect(proposal.arguments[0]).toEqual({ argument: expect.stringMatching(/work\/1[0-4]\d$/), people: 2 });
  expect(JSON.stringify(proposal.rule)).not.toContain("HOME");

  await someoneHas("npx shelf@1.0.0 ${HOME}/pilot", { group: "pilot" });
  expect((await proposalFor("npm:shelf", "group=pilot")).arguments).toEqual([
    { argument: "${HOME}/pilot", people: 1 },
  ]);

  const forbidden = ["*/work/1*"];
  const refused = folders.filter((folder) => folder.includes("/work/1"));
  expect((await check({ arguments: { forbidden } })).matches.launches).toBe(261 - refused.length);
  for (const folder of folders.slice(0, 20))
    await service.admin.post("/rules", {
      action: "deny",
      reason: "No",
      serverCommand: ["npx", "shelf@1.0.0", folder],
    });
  expect((await check({})).coverage.reasons).toMatchObject([{ cause: "denied", launchCount: 20 }]);
});

test("a covered launch that its client cannot be given is left out, as its group's delivery has it", async () => {
  await service.admin.post("/groups", { name: "synced", delivery: "reporter" });
  for (const group of ["default", "synced"]) {
    await someoneHas("npx desk@1.0.0 ${HOME}/papers", { group });
    await someoneHas("npx desk@1.0.0 ${HOME}/papers", { group, client: "gemini-cli" });
    await someoneHas("npx desk@1.0.0 ${TEAM}", { group, client: "vscode" });
  }
  const fixesIn = async (group: string) =>
    (await proposalFor("npm:desk", `group=${group}`)).coverage.reasons.map(({ fix }: any) => fix).sort();
  expect(await fixesIn("synced")).toEqual([expect.stringContaining("Pass the value in env")]);
  expect(await fixesIn("default")).toEqual([
    expect.stringContaining("Ask for reporter delivery"),
    expect.stringContaining("Pass the value in env"),
  ]);
  expect((await proposalFor("npm:desk")).coverage).toMatchObject({ covered: 3, leftOut: 3 });
});

test("a rule with no range is held back if it would admit a vulnerable version", async () => {
  await importFlaw("TEST-2", "holed");
  await someoneHas("npx holed@1.0.0");
  await someoneHas("npx holed", { group: "pilot" });
  expect((await proposalFor("npm:holed")).heldBack).toEqual([expect.stringContaining("TEST-2")]);
  expect(await proposalFor("npm:holed", "group=pilot")).toMatchObject({ heldBack: [], keepsGroups: true });
});

test("an address is held back while anyone reaches it through a vulnerable bridge", async () => {
  await someoneHas("https://bridged.example/mcp");
  await someoneHas("npx -y mcp-remote@0.1.10 https://bridged.example/mcp?key=<redacted>");
  expect((await proposalFor("url:https://bridged.example/mcp")).heldBack).toEqual([
    expect.stringContaining("GHSA-"),
  ]);
});

test("each round proposes an exact launch that is still waiting", async () => {
  for (const rest of ["", "", " --more"]) await someoneHas(`doppler run -- npx -y wrapped@1.0.0${rest}`);
  const { key } = (await service.admin.get("/servers?q=wrapped")).items[0];
  await accept(await proposalFor(key));
  await accept(await proposalFor(key));
  expect(await queued(key)).toBeUndefined();
});

test("a proposal beside another group's stricter rule is only for those who have no rule", async () => {
  const strict = { guard: {}, arguments: { forbidden: ["--write"] }, groups: ["pilot"] };
  const { id } = await allow("npm:strict", strict);
  await someoneHas("npx strict@2.0.0", { group: "pilot" });
  await someoneHas("npx strict@1.0.0");
  for (const query of ["", "group=default"])
    expect(await proposalFor("npm:strict", query)).toMatchObject({
      rule: { versions: "1.0.0", groups: ["default"] },
      keepsGroups: true,
      heldBack: [],
      coverage: { covered: 1, leftOut: 0 },
    });
  await accept(await proposalFor("npm:strict"));
  expect((await proposalFor("npm:strict")).replaces.id).toBe(id);
});

test("a proposal keeps to the platforms that lack a rule, or takes the guard of an exact rule", async () => {
  await allow("npm:apple", { guard: {}, platforms: ["macos"] });
  await someoneHas("npx apple@1.0.0");
  expect((await proposalFor("npm:apple")).rule).toMatchObject({ platforms: ["linux"] });

  const serverCommand = ["npx", "-y", "fenced@1.0.0"];
  await service.admin.post("/rules", { action: "allow", reason: "Reviewed", serverCommand, guard: {} });
  await someoneHas("bunx fenced@1.0.0");
  expect(await proposalFor("npm:fenced")).toMatchObject({
    rule: { guard: { sandbox: "required" } },
    heldBack: [],
  });
});

test("the check of an allow names each rule that it would bypass", async () => {
  const limits = {
    guard: {},
    digests: { "1.0.0": digestOf("kept") },
    arguments: { required: ["--read-only"] },
  };
  const { id } = await allow("npm:kept", { ...limits, tools: { deny: ["erase"] }, groups: ["pilot"] });
  const warningsOf = async (fields: object) =>
    (await service.admin.post("/rules/check", { action: "allow", ...fields })).warnings.filter(
      (text: string) => text.includes("bypass"),
    );
  const loose = { server: "npm:kept", versions: "1.0.0" };
  expect(await warningsOf(loose)).toEqual([
    "This would bypass the guard, digests, argument limits and tool limits of the rule for npm:kept 1.0.0 in pilot.",
  ]);
  expect(await warningsOf({ serverCommand: ["npx", "kept@1.0.0", "--read-only"] })).toEqual([
    expect.stringContaining("the guard, digests and tool limits of"),
  ]);
  for (const harmless of [{ groups: ["default"] }, { id }, { ...limits, groups: ["pilot"] }])
    expect(await warningsOf({ ...loose, ...harmless })).toEqual([]);
});

test("an update is held back if the guard would start it for everyone, or if it would lack a digest", async () => {
  await allow("npm:sealed", { guard: {}, digests: { "1.0.0": digestOf("sealed") } });
  await someoneHas("npx sealed@9.0.0");
  const noDigest = "Its rule has digests, and version 9.0.0 would run without one.";
  expect((await proposalFor("npm:sealed")).heldBack).toEqual([
    "The guard would start version 9.0.0 for everyone who has this server.",
    noDigest,
  ]);
  expect((await proposalFor("npm:sealed", "group=default")).heldBack).toEqual([noDigest]);
});

test("one group's update leaves a shared rule as it is, and keeps its limits", async () => {
  const limits = { arguments: { forbidden: ["--write"] }, expiresAt: "2999-01-01T00:00:00.000Z" };
  await allow("npm:shared", { ...limits, provide: { command: ["npx", "shared@1.0.0", "serve"] } });
  for (const group of ["pilot", "default"]) await someoneHas("npx shared@1.1.0", { group });
  await someoneHas("npx shared@1.0.0", { group: "pilot" });
  const update = await proposalFor("npm:shared", "group=pilot");
  expect(update).toMatchObject({
    rule: {
      ...limits,
      versions: "1.1.0",
      groups: ["pilot"],
      provide: { command: ["npx", "shared@1.1.0", "serve"] },
    },
    replaces: null,
    addedVersions: ["1.1.0"],
    coverage: { leftOut: 0 },
    heldBack: [],
  });
  const { id } = await accept(update);
  expect(await queued("npm:shared", "pilot")).toBeUndefined();
  expect(await queued("npm:shared", "default")).toMatchObject({ updates: ["1.1.0"] });
  await someoneHas("npx shared@1.2.0", { group: "pilot" });
  expect((await proposalFor("npm:shared", "group=pilot")).replaces.id).toBe(id);
});
