import { readFileSync } from "node:fs";
import { join } from "node:path";
import { COMPILING_CAPABILITY } from "@ambit/schema";
import { sql } from "drizzle-orm";
import { afterAll, afterEach, describe, expect, test, vi } from "vitest";
import { migrationsFolder } from "../../platform/package-files.ts";
import { startTestService } from "../../testing/test-service.ts";
import { installed, newGroup, npx, refusal } from "../testing/scenario.ts";

const service = await startTestService();
const { admin } = service;
afterAll(() => service.close());
afterEach(() => vi.useRealTimers());

const hardening = { deniedReads: ["~/.ssh/**"] };

/** A device that holds an allowlist, hardening and a deny of `denied`. */
async function protectedDevice(denied = "old", fields: object = {}) {
  const group = await newGroup(service, { mode: "allowlist", delivery: "reporter", hardening });
  await group.allow("alpha");
  await group.deny(denied, fields);
  await group.publish();
  const device = await group.enrol([installed("alpha"), installed("stray"), installed(denied)]);
  await device.sync();
  return device;
}

async function protectionOf(device: { sync: () => Promise<any> }) {
  const { mode, delivery, files } = await device.sync();
  const { content = "{}" } = files.find((file: any) => file.file === "managed-settings.json") ?? {};
  const denied = JSON.parse(content).deniedMcpServers?.map(
    (entry: any) => entry.serverCommand.at(-1).split("@")[0],
  );
  return { mode, delivery, isHardened: content.includes(".ssh"), denied: denied?.sort() };
}

function holding(...denied: string[]) {
  return { mode: "allowlist", delivery: "reporter", isHardened: true, denied };
}

function move(device: { id: string }, group: { name: string }) {
  return admin.post("/devices/move", { ids: [device.id], group: group.name });
}

function denyNow(server: string, group: { name: string }) {
  const rules = [{ serverCommand: npx(server), reason: "Malicious", groups: [group.name] }];
  return admin.post("/releases/emergency-deny", { rules, confirm: true });
}

describe("in a group that was never published to", () => {
  test("each device keeps what it came with, plus an emergency deny", async () => {
    const [first, second] = [await protectedDevice("one"), await protectedDevice("two")];
    const fresh = await newGroup(service);
    const bare = await fresh.enrol();
    await move(first, fresh);
    await move(second, fresh);
    await denyNow("urgent", fresh);
    expect(await protectionOf(first)).toEqual(holding("one", "urgent"));
    expect(await protectionOf(second)).toEqual(holding("two", "urgent"));
    expect(await protectionOf(bare)).toEqual({
      mode: "monitor",
      delivery: "mdm",
      isHardened: false,
      denied: ["urgent"],
    });
    const { confirmations } = await fresh.preview();
    expect(confirmations.join()).toMatch(/lifts the deny of npx -y one@/);
    expect(confirmations.join()).toMatch(/lifts the deny of npx -y two@/);
  });

  test("so does a device that arrives after the deny, and moves on to another such group", async () => {
    const device = await protectedDevice();
    const [fresh, next] = [await newGroup(service), await newGroup(service)];
    await denyNow("urgent", fresh);
    await move(device, fresh);
    expect(await protectionOf(device)).toEqual(holding("old", "urgent"));
    await move(device, next);
    await denyNow("worse", next);
    expect(await protectionOf(device)).toEqual(holding("old", "urgent", "worse"));
  });

  test("a device that was away gets its old group's last release", async () => {
    const device = await protectedDevice();
    await denyNow("missed", { name: (await admin.get(`/devices/${device.id}`)).group });
    await move(device, await newGroup(service));
    expect(await protectionOf(device)).toEqual(holding("missed", "old"));
  });

  test("a kept rule still expires", async () => {
    const expiresAt = new Date(Date.now() + 60_000);
    const device = await protectedDevice("brief", { expiresAt });
    await move(device, await newGroup(service));
    vi.useFakeTimers({ toFake: ["Date"], now: expiresAt });
    await service.runJob("rule-expiry");
    expect(await protectionOf(device)).toEqual(holding());
    const [latest] = (await admin.get("/releases")).items;
    await service.runJob("rule-expiry");
    expect((await admin.get("/releases")).items[0]).toEqual(latest);
  });

  test("the downloads hold what the devices do, and are refused where no one set of files can", async () => {
    const fresh = await newGroup(service);
    await move(await protectedDevice(), fresh);
    await denyNow("urgent", fresh);
    expect(await fresh.released()).toEqual({ allowed: ["alpha"], denied: ["old", "urgent"] });
    await move(await protectedDevice("other"), fresh);
    expect(await refusal(admin.send("GET", `/groups/${fresh.name}/bundle.zip`))).toBe("409 not-published");
  });
});

describe("a group's first release", () => {
  test("is compared with what its devices hold, and so is rolling it back", async () => {
    const device = await protectedDevice();
    const fresh = await newGroup(service, { delivery: "reporter" });
    await move(device, fresh);
    const preview = await fresh.preview();
    expect(preview.confirmations).toEqual([
      `This lifts the deny of npx -y old@1.0.0 for ${fresh.name}.`,
      `This lifts the deny of reading ~/.ssh/** for ${fresh.name}.`,
    ]);
    expect(preview.impact.totals).toMatchObject({ gains: 2, loses: 0 });
    expect(await refusal(admin.send("POST", "/releases", { groups: [fresh.name] }))).toBe(
      "409 confirmation-needed",
    );

    const { number } = await fresh.publish();
    expect((await admin.get(`/releases/${number}`)).contents.rules).toEqual(preview.rules);
    expect(await protectionOf(device)).toMatchObject({ mode: "monitor", denied: [] });

    const change = { kind: "rollback", groups: [fresh.name] };
    expect((await admin.post("/releases/preview", { change })).impact.totals).toMatchObject({
      gains: 0,
      loses: 2,
    });
    await admin.post("/releases/rollback", { groups: [fresh.name], confirm: true });
    expect(await protectionOf(device)).toEqual(holding("old"));
  });

  test("does not go out to a device that joined after it was previewed or proposed", async () => {
    const device = await protectedDevice();
    const fresh = await newGroup(service);
    const { fingerprint } = await fresh.preview();
    await admin.patch("/settings", { secondPerson: true });
    const proposal = await fresh.publish();
    await admin.patch("/settings", { secondPerson: false });
    await move(device, fresh);
    const stale = admin.send("POST", "/releases", { groups: [fresh.name], fingerprint, confirm: true });
    expect(await refusal(stale)).toBe("409 release-conflict");
    const second = await service.person("approver");
    expect(await refusal(second.send("POST", `/release-proposals/${proposal.id}/approve`))).toBe(
      "409 release-conflict",
    );
  });
});

test("a move to a published group lifts denies only once they are named and confirmed", async () => {
  const device = await protectedDevice();
  const open = await newGroup(service);
  await open.publish();
  const liftedDenies = [
    expect.stringMatching(/^This lifts the deny of npx -y old@1.0.0 for the devices from /),
    expect.stringMatching(/^This lifts the deny of reading ~/),
  ];
  expect(await admin.post("/devices/move/preview", { ids: [device.id], group: open.name })).toEqual({
    liftedDenies,
  });
  const body = { ids: [device.id], group: open.name };
  const { error } = (await admin.send("POST", "/devices/move", body)).body;
  expect(error).toMatchObject({ code: "confirmation-needed", details: { confirmations: liftedDenies } });
  const patch = admin.send("PATCH", `/devices/${device.id}`, { group: open.name });
  expect(await refusal(patch)).toBe("409 confirmation-needed");
  const stale = admin.send("POST", "/devices/move", { ...body, confirm: true, seen: { liftedDenies: [] } });
  expect(await refusal(stale)).toBe("409 edit-conflict");
  expect(await protectionOf(device)).toEqual(holding("old"));

  const seen = { liftedDenies: error.details.confirmations };
  expect(await admin.post("/devices/move", { ...body, confirm: true, seen })).toEqual({
    moved: 1,
    liftedDenies,
  });
  expect((await admin.get("/audit-events?action=device.denies-lifted")).items[0].details).toMatchObject({
    liftedDenies,
  });
});

test("the upgrade finds, from its proof, what a device that was moved earlier holds", async () => {
  const device = await protectedDevice();
  const { number, group } = (await device.fetchRelease()).statement;
  await device.prove({ release: number, group, clients: [] });
  const fresh = await newGroup(service);
  await move(device, fresh);
  await service.db.execute(sql`update devices set kept_policy = null`);
  const migration = readFileSync(join(migrationsFolder, "0004_kept-policies.sql"), "utf8");
  for (const statement of migration
    .split("--> statement-breakpoint")
    .filter((text) => text.includes("UPDATE")))
    await service.db.execute(sql.raw(statement));
  await denyNow("urgent", fresh);
  expect(await protectionOf(device)).toEqual(holding("old", "urgent"));
});

test("a move to files that cannot stop a denied launch needs confirming, though both groups have the deny", async () => {
  const [synced, shipped, alike] = [
    await newGroup(service, { delivery: "reporter" }),
    await newGroup(service),
    await newGroup(service, { delivery: "reporter" }),
  ];
  for (const group of [synced, shipped, alike]) {
    await group.deny("odd", { serverCommand: undefined, server: "npm:odd" });
    await group.publish();
  }
  const device = await synced.enrol([installed("odd", { command: ["bunx", "odd", "--own"] })]);
  await device.checkIn(COMPILING_CAPABILITY);
  const liftedBy = async ({ name }: { name: string }) =>
    (await admin.post("/devices/move/preview", { ids: [device.id], group: name })).liftedDenies;
  expect([await liftedBy(alike), await liftedBy(await newGroup(service))]).toEqual([[], []]);
  expect(await liftedBy(shipped)).toEqual([
    expect.stringContaining("lets 1 of the installations of the denied npm:odd"),
  ]);
  expect(await refusal(admin.send("POST", "/devices/move", { ids: [device.id], group: shipped.name }))).toBe(
    "409 confirmation-needed",
  );
});
