import { sql } from "drizzle-orm";
import { afterAll, beforeAll, expect, test } from "vitest";
import { installed, newGroup } from "../../releases/testing/scenario.ts";
import { serverPage } from "../../testing/test-fleet.ts";
import { startTestService, type TestService } from "../../testing/test-service.ts";

let service: TestService;
beforeAll(async () => {
  service = await startTestService();
});
afterAll(() => service.close());

/** As if another version had been the last to review the fleet. */
async function upgrade() {
  await service.db.execute(sql`delete from instance where key like 'launches reviewed by %'`);
  await service.runJob("review after upgrade");
}

test("a launch in which an earlier version saw no denied server is denied, exposed and listed after an upgrade", async () => {
  const group = await newGroup(service);
  const command = ["volta", "run", "npx", "-y", "mail@1.0.0"];
  const device = await group.enrol([installed("mail", { command, client: "codex" })]);
  await service.db.execute(sql`update launches set look_up_keys = '{local:volta}'`);
  await group.deny("mail", { serverCommand: undefined, server: "npm:mail" });
  const { number } = await group.publish();
  await device.checkIn();
  await device.fetchRelease();
  await device.prove({ release: number, clients: [{ client: "codex", state: "in force" }] });
  const state = async () => [
    (await service.admin.get(`/servers?group=${group.name}`)).items[0].review,
    (await service.admin.get(`/rollout/devices?group=${group.name}&state=not enforced`)).items.length,
  ];
  expect(await state()).toEqual(["unreviewed", 0]);

  await upgrade();
  expect(await state()).toEqual(["denied", 1]);
  await group.publish();
  expect(JSON.parse(await group.settingsText()).deniedMcpServers).toContainEqual({ serverCommand: command });
});

test("a rule is found by the keys that this version gives it", async () => {
  const group = await newGroup(service);
  await group.allow("notes", { serverCommand: undefined, server: "npm:notes" });
  await service.admin.get("/servers");
  await service.db.execute(sql`update reviewed_rules set look_up_keys = '{earlier}'`);
  await group.enrol([installed("notes")]);
  expect((await serverPage(service, "npm:notes")).review).toBe("unreviewed");
  await upgrade();
  expect((await serverPage(service, "npm:notes")).review).toBe("approved");
});

test("a version reviews the fleet only once", async () => {
  await upgrade();
  await service.db.execute(sql`update reviewed_rules set look_up_keys = '{earlier}'`);
  await service.runJob("review after upgrade");
  expect(await service.db.$count(sql`reviewed_rules`, sql`look_up_keys <> '{earlier}'`)).toBe(0);
});
