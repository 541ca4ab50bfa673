import { randomUUID } from "node:crypto";
import { afterAll, describe, expect, test } from "vitest";
import { silence } from "../../testing/test-fleet.ts";
import { startTestService } from "../../testing/test-service.ts";
import { has, installed, newGroup, npx, refusal } from "../testing/scenario.ts";

const service = await startTestService();
const { admin } = service;
afterAll(() => service.close());

const tomorrow = new Date(Date.now() + 86_400_000).toISOString();

function denyNow(server: string, fields: object) {
  return admin.post("/releases/emergency-deny", {
    rules: [{ serverCommand: npx(server), reason: "Malicious", ...fields }],
  });
}

async function draftRule(server: string) {
  return (await admin.get(`/rules?q=${server}`)).items[0];
}

test("an emergency deny that was deleted and written again outlasts a rollback", async () => {
  const group = await newGroup(service);
  const { number } = await group.publish();
  await denyNow("rewritten", { groups: [group.name] });
  await admin.delete(`/rules/${(await draftRule("rewritten")).id}`);
  await group.deny("rewritten");
  await group.allow("other");
  expect((await group.preview()).confirmations).toEqual([]);
  await group.publish();
  await admin.post("/releases/rollback", { to: number, groups: [group.name] });
  expect((await group.released()).denied).toEqual(["rewritten"]);
});

test.each([
  ["shortens", { expiresAt: tomorrow }, "narrows or shortens"],
  ["takes a platform from", { platforms: ["linux"] }, "narrows or shortens"],
  ["takes the name from", { name: undefined }, "narrows or shortens"],
  ["changes the launch of", { serverCommand: npx("another") }, "lifts"],
  ["makes an allow of", { action: "allow" }, "lifts"],
])("a release that %s a deny names it, and needs confirming", async (_what, edit, verb) => {
  const group = await newGroup(service);
  const { id, action, serverCommand, name, reason, groups } = await group.deny("edited");
  await group.publish();
  await admin.put(`/rules/${id}`, { action, serverCommand, name, reason, groups, ...edit });
  const { body } = await admin.send("POST", "/releases", { groups });
  expect(body.error?.details.confirmations).toEqual([
    `This ${verb} the deny of npx -y edited@1.0.0 for ${group.name}.`,
  ]);
});

describe("an emergency deny of a launch that is denied already", () => {
  test("makes a pilot's expiring deny last", async () => {
    const pilot = await newGroup(service);
    const device = await pilot.enrol();
    await pilot.deny("expiring", { groups: undefined, expiresAt: tomorrow });
    await pilot.publish();
    await denyNow("expiring", {});
    const denies = (await device.sync())?.rules.filter((rule) =>
      rule.serverCommand?.includes("expiring@1.0.0"),
    );
    expect(denies?.map((rule) => rule.expiresAt)).toContain(undefined);
    expect(await draftRule("expiring")).toMatchObject({ name: "expiring" });
    expect((await pilot.preview()).confirmations).toEqual([]);
  });

  test("does not shorten one that is for good, in the release or in the draft", async () => {
    const group = await newGroup(service);
    await group.deny("lasting");
    await group.publish();
    await denyNow("lasting", { groups: [group.name], expiresAt: tomorrow, aliases: ["alias"] });
    expect((await draftRule("lasting")).expiresAt).toBeUndefined();
    expect((await group.preview()).confirmations).toEqual([]);
  });
});

test("the catalogue leaves out a pattern that is denied", async () => {
  const group = await newGroup(service);
  const pattern = { serverCommand: undefined, serverUrl: "https://mcp.example.com/*" };
  await group.allow("remote", pattern);
  await group.deny("remote", pattern);
  await group.publish();
  expect((await admin.get(`/catalogue?group=${group.name}`)).items).toEqual([]);
});

test("a request for a denied server is approved only by lifting the deny", async () => {
  const [group, elsewhere] = [await newGroup(service), await newGroup(service)];
  const device = await group.enrol();
  const deny = await group.deny("wanted", { reason: "It leaked data" });
  const unrelated = await elsewhere.deny("wanted");
  const id = randomUUID();
  await device.post("/device/requests", {
    id,
    account: "dev-1",
    installation: installed("wanted"),
    reason: "For work",
  });

  const refused = admin.send("POST", `/requests/${id}/approve`, {});
  expect(await refusal(refused)).toBe("409 denied");
  expect((await refused).body.error.message).toContain("npx -y wanted@1.0.0 (It leaked data)");
  expect((await admin.post(`/requests/${id}/denies`, {})).items).toMatchObject([{ id: deny.id }]);

  await admin.post(`/requests/${id}/approve`, { liftDenies: [deny.id, unrelated.id] });
  const left = (await admin.get("/rules?q=wanted&action=deny")).items;
  expect(left).toMatchObject([{ id: unrelated.id }]);
});

test("a release names each deny of a tool or a call that it lifts, and not one that was only renamed", async () => {
  const group = await newGroup(service, { hardening: { deniedTools: ["WebFetch", "Bash(curl *)"] } });
  const deny = { name: "no-drop", condition: 'tool == "drop"', action: "deny" };
  const policy = { name: "sql", groups: [group.name] };
  const { id } = await admin.post("/call-policies", { ...policy, rules: [deny] });
  await group.publish();
  async function confirmationsWith(...rules: object[]) {
    await admin.put(`/call-policies/${id}`, { ...policy, rules });
    return (await group.preview()).confirmations;
  }
  const allow = { name: "anything", condition: "true", action: "allow" };
  const named = `the deny no-drop of the call policy sql for ${group.name}.`;
  expect(await confirmationsWith({ ...deny, name: "renamed" }, allow)).toEqual([]);
  expect(await confirmationsWith(allow, deny)).toEqual([`This adds an exception to ${named}`]);
  await group.change({ hardening: { deniedTools: ["WebFetch"] } });
  expect(await confirmationsWith({ ...deny, action: "monitor" })).toEqual([
    `This lifts or changes ${named}`,
    `This lifts the deny of the tool Bash(curl *) for ${group.name}.`,
  ]);
  expect(await refusal(admin.send("POST", "/releases", { groups: [group.name] }))).toBe(
    "409 confirmation-needed",
  );
});

test("a server's denied tool is named when its rule drops it or gives way to a server rule, and not when it stops loading", async () => {
  const group = await newGroup(service, { mode: "allowlist" });
  await group.allow("kept");
  const { id } = await group.allow("limited", { tools: { deny: ["drop"] } });
  await group.publish();
  const lifted = [`This lifts the deny of the tool drop of npx -y limited@1.0.0 for ${group.name}.`];
  const rule = { action: "allow", reason: "Reviewed", groups: [group.name] };
  await admin.put(`/rules/${id}`, { ...rule, serverCommand: npx("limited") });
  expect((await group.preview()).confirmations).toEqual(lifted);
  await admin.delete(`/rules/${id}`);
  expect((await group.preview()).confirmations).toEqual([]);
  await admin.post("/rules", { ...rule, server: "npm:limited" });
  expect((await group.preview()).confirmations).toEqual(lifted);
});

test("widening a deny's range needs no confirmation, and narrowing it does", async () => {
  const group = await newGroup(service);
  const fields = { serverCommand: undefined, server: "npm:wide" };
  let { id } = await group.deny("wide", { ...fields, versions: "1.0.0" });
  await group.publish();
  const confirmations = [];
  for (const versions of ["1.0.0 || 1.0.1", "<2", "<3", undefined, "<3"]) {
    await admin.delete(`/rules/${id}`);
    ({ id } = await group.deny("wide", { ...fields, versions }));
    confirmations.push((await group.preview()).confirmations);
    await group.publish();
  }
  expect(confirmations).toEqual([
    [],
    [expect.stringContaining("stops writing out the versions")],
    [],
    [],
    [expect.stringContaining("narrows or shortens the deny of npm:wide for")],
  ]);
});

test("an mdm release keeps the denied launch of a retired device, and not that of a revoked one", async () => {
  const group = await newGroup(service);
  const [away, gone] = [
    await group.enrol([has("a", "npx left --away")]),
    await group.enrol([has("b", "npx left --gone")]),
  ];
  await group.deny("left", { serverCommand: undefined, server: "npm:left" });
  await group.publish();
  await silence(service, away, 31);
  await admin.post(`/devices/${gone.id}/revoke`);
  await group.allow("unrelated");
  await group.publish();
  expect((await group.settingsText()).match(/--away|--gone/g)).toEqual(["--away"]);
});

test.each([{ platforms: ["windows"] }, { expiresAt: tomorrow }])(
  "a version that is still written out only for %j needs confirming",
  async (limit) => {
    const group = await newGroup(service);
    const fields = { serverCommand: undefined, server: "npm:partly" };
    const { id } = await group.deny("partly", { ...fields, versions: "1.0.16" });
    await group.publish();
    await admin.delete(`/rules/${id}`);
    await group.deny("partly", { ...fields, versions: "<2" });
    await group.deny("partly", { ...fields, versions: "1.0.16", ...limit });
    expect((await group.preview()).confirmations).toEqual([expect.stringContaining("stops writing out")]);
  },
);
