import { eq } from "drizzle-orm";
import { afterAll, afterEach, describe, expect, test, vi } from "vitest";
import { accounts } from "../../fleet/inventory/tables.ts";
import { DAY_MS, fromNow, MINUTE_MS } from "../../platform/time.ts";
import { startTestService } from "../../testing/test-service.ts";
import { unlistedCounts } from "../exposure/tables.ts";
import { has, loadsOn, newGroup, refusal } from "../testing/scenario.ts";
import { readServersFor } from "./group-servers.ts";

const service = await startTestService();
const { admin } = service;
afterAll(() => service.close());

type Group = Awaited<ReturnType<typeof newGroup>>;

function allow({ name }: Group, server: string, fields: object = {}) {
  return admin.post("/rules", {
    action: "allow",
    server,
    versions: "^1.0.0",
    reason: "Reviewed",
    groups: [name],
    ...fields,
  });
}

async function unlistedIn({ name }: Group) {
  await service.db.update(unlistedCounts).set({ dueAt: new Date(0) });
  await service.runJob("count unlisted");
  return (await admin.get("/releases/unlisted")).items.find(({ group }: any) => group === name);
}

test("a release lists what the group has, and says when a covered launch is missing", async () => {
  const [group, other] = [await newGroup(service, { mode: "allowlist" }), await newGroup(service)];
  await group.enrol([has("notes", "bunx notes@1.2.0 --mine"), has("newer", "npx notes@2.0.0")]);
  await other.enrol([has("notes", "bunx notes@1.2.0 --theirs")]);
  await allow(group, "npm:notes");
  const { impact, fingerprint } = await group.preview();
  expect(impact.items).toMatchObject([
    { name: "newer", effect: "loses", reason: "Version 2.0.0 is outside the approved ^1.0.0." },
  ]);
  await group.enrol([has("notes", "pnpm dlx notes@1.3.0")]);
  await admin.post("/releases", { groups: [group.name], confirm: true, fingerprint });
  expect(await group.settingsText()).toMatch(/--mine[^]*pnpm/);
  expect(await group.settingsText()).not.toMatch(/--theirs|2\.0\.0/);
  expect(await unlistedIn(group)).toBeUndefined();
  expect(await refusal(admin.send("POST", "/releases", { groups: [group.name] }))).toBe(
    "409 nothing-changed",
  );

  await group.enrol([has("notes", "npx --yes notes@1.4.0")]);
  expect(await unlistedIn(group)).toMatchObject({ allowed: 1, denied: 0 });
  expect((await admin.get(`/groups/${group.name}`)).hasDraftChanges).toBe(false);
  expect((await group.preview()).impact.totals).toMatchObject({ gains: 1, loses: 0 });
  await group.publish();
  expect((await admin.get("/releases/unlisted")).items).toEqual([]);
  expect(await unlistedIn(group)).toBeUndefined();
});

test("a group rests after its missing launches are counted, unless the clock was wrong", async () => {
  const group = await newGroup(service, { mode: "allowlist" });
  await allow(group, "npm:resting");
  await group.publish();
  expect(await unlistedIn(group)).toBeUndefined();
  await group.enrol([has("resting", "bunx resting@1.2.0 --late")]);
  async function countWhenDueIn(milliseconds: number) {
    await service.db.update(unlistedCounts).set({ dueAt: fromNow(milliseconds) });
    await service.runJob("count unlisted");
    return (await admin.get("/releases/unlisted")).items;
  }
  expect(await countWhenDueIn(MINUTE_MS)).toEqual([]);
  expect(await countWhenDueIn(DAY_MS)).toEqual([{ group: group.name, allowed: 1, denied: 0 }]);
});

test("a large group's count does not keep the other groups from theirs", async () => {
  const groups = [
    await newGroup(service, { mode: "allowlist" }),
    await newGroup(service, { mode: "allowlist" }),
  ];
  const [large, small] = groups.sort((one, other) => (one.name < other.name ? -1 : 1)) as [Group, Group];
  for (let device = 0; device < 11; device++)
    await large.enrol(
      Array.from({ length: 190 }, (_, index) => has(`many-${index}`, `npx many@1.0.0 ${device}-${index}`)),
    );
  for (const group of groups) {
    await allow(group, "npm:many");
    await group.publish();
  }
  await small.enrol([has("many", "bunx many@1.2.0 --late")]);
  for (const _turn of [1, 2]) {
    await service.db.update(unlistedCounts).set({ dueAt: new Date(0) });
    await service.runJob("count unlisted");
  }
  expect((await admin.get("/releases/unlisted")).items).toContainEqual({
    group: small.name,
    allowed: 1,
    denied: 0,
  });
  await large.change({ delivery: "reporter" });
  await large.publish();
});

test("hundreds of rules list the same launches as a few", async () => {
  const [group, other] = [await newGroup(service, { mode: "allowlist" }), await newGroup(service)];
  const rare = has("wide", "bunx wide-1@1.1.0 --rare", "codex");
  await group.enrol([rare, has("unknown", "bunx unknown@1.1.0")]);
  for (const _ of [1, 2]) await group.enrol([has("wide", "bunx wide-1@1.2.0", "codex")]);
  await other.enrol([has("wide", "bunx wide-1@1.3.0 --theirs")]);
  const read = (count: number) =>
    readServersFor(
      service.db,
      group.name,
      { rules: [] },
      Array.from({ length: count }, (_, index) => ({
        id: String(index),
        action: "allow",
        server: `npm:wide-${index}`,
        reason: "Reviewed",
      })),
    );
  expect(await read(2)).toMatchObject([{ installations: 2 }, { installations: 1, command: rare.command }]);
  expect(await read(400)).toEqual(await read(2));
});

test("in a large fleet a release spells out the rules that changed, and keeps the rest", async () => {
  const group = await newGroup(service, { mode: "allowlist" });
  await group.enrol([
    has("a", "bunx big-a@1.1.0"),
    has("b", "bunx big-b@1.1.0"),
    has("c", "bunx big-c@1.1.0"),
  ]);
  await allow(group, "npm:big-a");
  const narrowed = await allow(group, "npm:big-b");
  await group.publish();
  await group.enrol([has("a", "bunx big-a@1.2.0")]);
  await service.db
    .update(accounts)
    .set({ installationCount: 20_000 })
    .where(eq(accounts.countedIn, group.name));
  await allow(group, "npm:big-c");
  await admin.put(`/rules/${narrowed.id}`, {
    action: "allow",
    server: "npm:big-b",
    versions: "1.0.0",
    reason: "Older",
    groups: [group.name],
  });
  const listed = async () => (await group.settingsText()).match(/big-.@1\.[1-9]\.0/g);
  await group.publish();
  expect(await listed()).toEqual(["big-a@1.1.0", "big-c@1.1.0"]);
  await group.publish();
  expect(await listed()).toEqual(["big-a@1.1.0", "big-a@1.2.0", "big-c@1.1.0"]);

  const exact = {
    action: "deny",
    serverCommand: ["bunx", "big-c@1.1.0"],
    reason: "Old",
    groups: [group.name],
  };
  const allowed = async () => JSON.stringify(JSON.parse(await group.settingsText()).allowedMcpServers);
  const { id } = await admin.post("/rules", exact);
  await group.publish();
  expect(await allowed(), "under an exact deny").not.toContain("big-c@1.1.0");
  await admin.send("POST", "/releases", { groups: [group.name], confirm: true });
  await admin.delete(`/rules/${id}`);
  await group.publish();
  expect(await allowed(), "once that is lifted").toContain("big-c@1.1.0");

  await admin.patch(`/groups/${group.name}`, { mode: "monitor" });
  await group.publish();
  await group.enrol([has("a", "bunx big-a@1.3.0")]);
  await allow(group, "npm:big-d");
  await admin.patch(`/groups/${group.name}`, { mode: "allowlist" });
  await group.publish();
  expect(await listed(), "with a new mode").toContain("big-a@1.3.0");
  await service.db.update(accounts).set({ installationCount: 1 }).where(eq(accounts.countedIn, group.name));
});

test("an emergency deny lists the denied launches, by name where they hold a secret, and allows nothing new", async () => {
  const group = await newGroup(service, { mode: "allowlist" });
  await allow(group, "npm:diary");
  await group.publish();
  await group.enrol([
    has("mail", "npx mailer@1.0.0 --token <redacted>"),
    has("github", "npx mailer --token <redacted>"),
    has("post", "bunx mailer"),
  ]);
  await group.enrol([has("github", "npx the-real-one"), has("diary", "bunx diary@1.1.0")]);
  await admin.post("/releases/emergency-deny", {
    rules: [{ server: "npm:mailer", reason: "Malware", groups: [group.name] }],
    confirm: true,
  });
  const text = await group.settingsText();
  const { deniedMcpServers } = JSON.parse(text);
  expect(deniedMcpServers.flatMap(({ serverName }: any) => serverName ?? [])).toEqual(["mail"]);
  expect(deniedMcpServers).toContainEqual({ serverCommand: ["bunx", "mailer"] });
  expect(text).not.toMatch(/redacted|diary@1\.1\.0/);
});

test("under reporter delivery the preview counts on the device, and the files hold nobody's paths", async () => {
  const group = await newGroup(service, { mode: "allowlist", delivery: "reporter" });
  const clients = ["claude-code", "codex", "gemini-cli", "vscode"] as const;
  const device = await group.enrol(
    clients.map((client) => has("mine", "npx files@1.2.0 ${HOME}/private", client)),
  );
  await allow(group, "npm:files");
  expect((await group.preview()).impact.items).toEqual([]);
  await group.publish();
  expect(JSON.stringify(await device.sync())).not.toMatch(/private/);
});

test("a finding keeps a launch out until it is accepted", async () => {
  const group = await newGroup(service, { mode: "allowlist" });
  const server = has("disk", "npx disk@1.2.0 ${HOME}");
  const finding = {
    code: "broad-filesystem",
    severity: "high",
    subject: "the home folder",
    evidence: "",
    fix: "",
  } as const;
  await group.enrol([server], { findings: [{ ...finding, server: server.name, path: server.path }] });
  await allow(group, "npm:disk");
  expect((await group.preview()).impact.items).toMatchObject([
    { effect: "loses", reason: "It is given the home folder." },
  ]);
  await group.publish();

  const [{ id }] = (await admin.get("/findings?code=broad-filesystem")).items;
  await admin.put(`/findings/${id}/acceptance`, {
    reason: "Needed",
    expiresAt: new Date(Date.now() + 86_400_000).toISOString(),
  });
  expect((await admin.get(`/groups/${group.name}`)).hasDraftChanges).toBe(true);
  expect((await group.preview()).impact.items).toMatchObject([{ effect: "gains" }]);
});

test("the preview counts what Gemini CLI installs, and whose own variables it replaces", async () => {
  const group = await newGroup(service, { mode: "allowlist" });
  const clients = [{ client: "gemini-cli" as const }];
  await group.enrol([has("wiki", "npx wiki@1.2.0", "gemini-cli", { envNames: ["WIKI_TOKEN"] })], { clients });
  for (const _ of [1, 2]) await group.enrol([], { clients });
  await group.enrol([]);
  await allow(group, "npm:wiki");
  await allow(group, "npm:unused");
  const { impact } = await group.preview();
  expect(impact.items).toMatchObject([
    { name: "wiki", effect: "changes", installations: 1 },
    { name: "wiki", effect: "gains", installations: 2 },
  ]);
  expect(impact.people).toMatchObject({ changes: 1, gains: 2, loses: 0 });
});

test("the policy file and import take server rules, and a bad range is refused with an example", async () => {
  const { name } = await newGroup(service);
  const content = (versions: string) =>
    `version: 1\nrules:\n  - { action: deny, server: "pypi:x", versions: "${versions}", reason: Old }`;
  expect((await admin.post("/policy-file/plan", { content: content("<2") })).draftChanges).toContain(
    "Add rule: deny pypi:x <2",
  );
  expect(
    (await admin.send("POST", "/policy-file/plan", { content: content("^2") })).body.error.message,
  ).toMatch(/Write it like 1\.4\.2, ~=1\.4/);
  const asNumber = { content: content("1.10").replace('"1.10"', "1.10") };
  expect((await admin.send("POST", "/policy-file/plan", asNumber)).body.error.message).toMatch(/in quotes/);
  const settings = JSON.stringify({
    allowedMcpServers: [{ serverCommand: ["npx", "y@1.0.0"] }, { serverCommand: ["bunx", "y@1.0.0"] }],
  });
  const { rules } = await admin.post("/rules/import", { content: settings, groups: [name], asServers: true });
  expect(rules).toMatchObject([{ server: "npm:y", versions: "1.0.0" }]);
});

test("a deny hands nobody's login to the rest of the group", async () => {
  const group = await newGroup(service);
  const server = has("payroll", "npx pg@1.0.0 postgresql://dev-2@db.internal/payroll plain-words");
  const other = await group.enrol();
  await group.enrol([server], { account: "dev-2" });
  const rules = [{ server: "npm:pg", reason: "Flaw", groups: [group.name] }];
  await admin.post("/releases/emergency-deny", { rules, confirm: true });
  expect(JSON.stringify(await other.sync())).not.toMatch(/dev-2|plain-words/);
  expect(await loadsOn(other, [server])).toEqual([false]);
});

describe("when a rule expires, another that covers its launch takes over", () => {
  afterEach(() => vi.useRealTimers());
  const server = has("timed", "npx -y timed@1.0.0 --port 3");
  const exact = { server: undefined, versions: undefined, serverCommand: server.command };

  async function withBoth(temporary: object, lasting: { action: string }) {
    vi.useFakeTimers({ toFake: ["Date"] });
    const group = await newGroup(service, { mode: lasting.action === "allow" ? "allowlist" : "monitor" });
    const device = await group.enrol([server]);
    await allow(group, "npm:timed", { versions: "1.0.0", expiresAt: fromNow(MINUTE_MS), ...temporary });
    await allow(group, "npm:timed", lasting);
    return { group, device, release: await group.publish() };
  }

  function expire() {
    vi.setSystemTime(fromNow(2 * MINUTE_MS));
    return service.runJob("rule-expiry");
  }

  const pairs = ["allow", "deny"].flatMap((first) => ["allow", "deny"].map((then) => [first, then] as const));

  test.each(pairs)("from %s to %s, and nothing else is listed", async (first, then) => {
    for (const form of [{}, exact]) {
      const { group, device } = await withBoth({ action: first, ...form }, { action: then });
      await allow(group, "npm:other");
      await group.publish();
      await group.enrol([has("timed", "bunx other@1.0.0 --late")]);
      await expire();
      expect(await loadsOn(device, [server])).toEqual([then === "allow"]);
      expect(await group.settingsText()).not.toContain("--late");
    }
  });

  test.each(pairs)("from %s to %s in a release that is restored", async (first, then) => {
    const { group, device, release } = await withBoth({ action: first }, { action: then });
    await allow(group, "npm:other");
    await group.publish();
    await expire();
    await admin.post("/releases/rollback", { groups: [group.name], to: release.number, confirm: true });
    expect(await loadsOn(device, [server])).toEqual([then === "allow"]);
  });

  test.each(["allow", "deny"])(
    "from one %s to the next in a policy that a device came with",
    async (action) => {
      const { device } = await withBoth({ action }, { action });
      await device.sync();
      await admin.post("/devices/move", { ids: [device.id], group: (await newGroup(service)).name });
      await expire();
      expect((await device.sync())?.rules).toHaveLength(1);
      expect(await loadsOn(device, [server])).toEqual([action === "allow"]);
    },
  );
});

test("a rollback to a release for reporters lists the group's launches", async () => {
  const group = await newGroup(service, { mode: "allowlist", delivery: "reporter" });
  const server = has("back", "bunx back@1.1.0 --own");
  const device = await group.enrol([server]);
  await allow(group, "npm:back");
  const { number } = await group.publish();
  await allow(group, "npm:other");
  await group.change({ delivery: "mdm" });
  await group.publish();
  await admin.post("/releases/rollback", { groups: [group.name], to: number, confirm: true });
  expect(await loadsOn(device, [server])).toEqual([true]);
});
