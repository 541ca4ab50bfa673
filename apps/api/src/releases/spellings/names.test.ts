import { randomUUID } from "node:crypto";
import type { ClientId, Installation } from "@ambit/schema";
import { afterAll, expect, test } from "vitest";
import { startTestService } from "../../testing/test-service.ts";
import { unlistedCounts } from "../exposure/tables.ts";
import { has, loadsOn, newGroup, refusal } from "../testing/scenario.ts";

const service = await startTestService();
const { admin } = service;
afterAll(() => service.close());

type Group = Awaited<ReturnType<typeof newGroup>>;
type Device = Awaited<ReturnType<Group["enrol"]>>;

function decide({ name }: Group, action: string, server: string, fields: object = {}) {
  return admin.post("/rules", {
    action,
    server: `npm:${server}`,
    reason: "Decided",
    groups: [name],
    ...fields,
  });
}

async function approve({ name }: Group, device: Device, installation: Installation, fields: object) {
  const id = randomUUID();
  await device.post("/device/requests", { id, account: "dev-1", installation, reason: "Needed" });
  const rule = { action: "allow", reason: "Reviewed", groups: [name], ...fields };
  return admin.send("POST", `/requests/${id}/approve`, { rule, release: true });
}

/** One person's launch works, and two others have since come with another under the same name. */
async function contested(client: ClientId) {
  const group = await newGroup(service, { mode: "allowlist" });
  const [own, commoner] = [has("web", "npx web@1.0.0 --a", client), has("web", "bunx web@1.0.0", client)];
  const holder = await group.enrol([own]);
  await decide(group, "allow", "web");
  await group.publish();
  await decide(group, "allow", "unrelated");
  const { fingerprint } = await group.preview();
  for (const _ of [1, 2]) await group.enrol([commoner]);
  return { group, holder, own, commoner, fingerprint };
}

test.each(["codex", "gemini-cli", "opencode"] as const)(
  "a name in %s stays with its holder until they stop using it",
  async (client) => {
    const { group, holder, own, commoner, fingerprint } = await contested(client);
    await admin.post("/releases", { groups: [group.name], fingerprint });
    expect(await loadsOn(holder, [own, commoner])).toEqual([true, false]);
    expect((await group.preview()).changed).toBe(false);
    await service.db.update(unlistedCounts).set({ dueAt: new Date(0) });
    await service.runJob("count unlisted");
    expect(JSON.stringify(await admin.get("/releases/unlisted"))).not.toContain(group.name);
    await holder.upload([]);
    await group.publish();
    expect(await loadsOn(holder, [own, commoner])).toEqual([false, true]);
  },
);

test("a name stays with whoever came since the release and uses the rule's usual launch", async () => {
  const group = await newGroup(service, { mode: "allowlist" });
  await decide(group, "allow", "usual", { versions: "1.0.0" });
  await group.publish();
  const own = has("usual", "npx -y usual@1.0.0", "codex");
  const device = await group.enrol([own]);
  for (const _ of [1, 2]) await group.enrol([has("usual", "bunx usual@1.0.0", "codex")]);
  await decide(group, "allow", "unrelated");
  await group.publish();
  expect(await loadsOn(device, [own])).toEqual([true]);
});

test("releasing an approval spells out only its rule", async () => {
  const { group, holder, own } = await contested("codex");
  const [wanted, late] = [has("wanted", "bunx wanted@1.0.0 --a"), has("late", "bunx web@1.0.0 --late")];
  const device = await group.enrol([wanted, late]);
  expect((await approve(group, device, wanted, { server: "npm:wanted" })).status).toBe(200);
  expect(await loadsOn(holder, [own, wanted, late])).toEqual([true, true, false]);
});

test("an approval that would take a name needs confirming", async () => {
  const { group, holder } = await contested("gemini-cli");
  await group.enrol(Array.from({ length: 12 }, (_, index) => has(`other-${index}`, "npx other")));
  const wanted = has("web", "doppler run web", "gemini-cli");
  const answer = approve(group, holder, wanted, { serverCommand: wanted.command, name: "web" });
  expect(await refusal(answer)).toBe("409 confirmation-needed");
});

test("a fingerprint is out of date once another launch would get a new name, or lift a denied one", async () => {
  for (const [mode, action, line] of [
    ["allowlist", "allow", "bunx mail@1.0.0"],
    ["monitor", "deny", "bunx the-real-one"],
  ] as const) {
    const group = await newGroup(service, { mode: "monitor" });
    await group.enrol([has("mail", "npx mail@1.0.0 --a", "gemini-cli")]);
    await decide(group, action, "mail");
    await group.publish();
    await decide(group, "allow", "unrelated");
    await group.change({ mode });
    const { fingerprint } = await group.preview();
    for (const _ of [1, 2]) await group.enrol([has("mail", line, "gemini-cli")]);
    const answer = admin.send("POST", "/releases", { groups: [group.name], fingerprint, confirm: true });
    expect(await refusal(answer), mode).toBe("409 release-conflict");
  }
});

test("repeating an emergency deny does not lift a name that another server has taken since", async () => {
  const group = await newGroup(service);
  const denied = has("mail", "npx mail@1.0.0", "gemini-cli");
  const device = await group.enrol([denied]);
  const body = { rules: [{ server: "npm:mail", reason: "Malware", groups: [group.name] }], confirm: true };
  await admin.post("/releases/emergency-deny", body);
  await group.enrol([has("mail", "npx the-real-one", "gemini-cli")]);
  await admin.send("POST", "/releases/emergency-deny", body);
  expect(await loadsOn(device, [denied])).toEqual([false]);
});

test("a denied launch stays listed while it is reported as switched off, and an allow then lists it", async () => {
  const group = await newGroup(service);
  const server = has("mail", "npx mail@1.0.0 --a", "opencode");
  const device = await group.enrol([server]);
  const { id } = await decide(group, "deny", "mail");
  await group.publish();
  await device.upload([{ ...server, state: "disabled" }]);
  await decide(group, "allow", "mail");
  await group.publish();
  expect(await loadsOn(device, [server])).toEqual([false]);
  await admin.delete(`/rules/${id}`);
  await group.change({ mode: "allowlist" });
  await group.publish();
  expect((await device.sync())?.files.find(({ client }) => client === "opencode")?.content).toContain("--a");
});

test.each([
  ["another server takes its name", "mdm", has("taken", "npx taken@1.0.0 --user dev-1")],
  ["the group goes from reporter to mdm delivery", "reporter", has("moved", "npx moved@1.0.0", "codex")],
])(
  "a release that lets a denied server load again needs confirming, as when %s",
  async (_cause, delivery, denied) => {
    const group = await newGroup(service, { delivery, automaticGuard: false });
    await group.enrol([denied]);
    await decide(group, "deny", denied.name);
    await group.publish();
    await group.enrol([has(denied.name, "npx harmless@1.0.0")]);
    await group.change({ delivery: "mdm" });
    expect((await group.preview()).confirmations).toEqual([
      expect.stringContaining(`1 of the installations of the denied npm:${denied.name} load again`),
    ]);
    expect(await refusal(admin.send("POST", "/releases", { groups: [group.name] }))).toBe(
      "409 confirmation-needed",
    );
  },
);

test("a login that the approver provides is listed in a client that goes by names too", async () => {
  const group = await newGroup(service, { mode: "allowlist" });
  const server = has("shared", "npx shared@1.0.0 --user reader", "gemini-cli");
  const device = await group.enrol([server]);
  await decide(group, "allow", "shared", { versions: "1.0.0", provide: { command: server.command } });
  await group.publish();
  expect(await loadsOn(device, [server])).toEqual([true]);
});
