import { afterAll, beforeAll, expect, test } from "vitest";
import { installed, newGroup } from "../../releases/testing/scenario.ts";
import { serverPage } from "../../testing/test-fleet.ts";
import { startTestService, type TestService } from "../../testing/test-service.ts";

let service: TestService;
beforeAll(async () => {
  service = await startTestService();
});
afterAll(() => service.close());

async function queueOf({ name }: { name: string }) {
  return (await service.admin.get(`/servers?review=pending&group=${name}`)).items;
}

function addRule(fields: object) {
  return service.admin.post("/rules", { action: "allow", reason: "Reviewed", ...fields });
}

test("an allow for macOS leaves a launch in the queue of each group that has it on Windows", async () => {
  const [one, other] = [await newGroup(service), await newGroup(service)];
  const servers = [installed("apple")];
  await one.enrol(servers, { platform: "macos" });
  const windows = await other.enrol(servers, { platform: "windows" });
  await addRule({ server: "npm:apple", versions: "1.0.0", platforms: ["macos"] });
  expect([await queueOf(one), await queueOf(other)]).toMatchObject([[], [{ updates: [] }]]);
  expect((await serverPage(service, "npm:apple")).launches).toMatchObject([{ review: "unreviewed" }]);
  expect((await service.admin.get(`/devices/${windows.id}`)).accounts[0].servers).toMatchObject([
    { review: "unreviewed" },
  ]);

  const later = await one.enrol(servers, { platform: "windows" });
  await service.runJob("recount");
  expect(await queueOf(one)).toHaveLength(1);
  await later.upload([installed("apple", { command: ["npx", "-y", "apple@2.0.0"] })]);
  await service.runJob("recount");
  expect(await queueOf(one)).toMatchObject([{ unreviewedLaunches: 1, updates: [] }]);
});

test("a deny for Windows exposes nobody on macOS", async () => {
  const group = await newGroup(service);
  for (const platform of ["macos", "windows"] as const) await group.enrol([installed("pane")], { platform });
  await addRule({ action: "deny", server: "npm:pane", platforms: ["windows"] });
  await group.publish();
  const { id } = await serverPage(service, "npm:pane");
  expect(await service.admin.get(`/servers/${id}/exposure`)).toMatchObject({
    people: 1,
    items: [{ cause: "not delivered" }],
  });
  expect(await queueOf(group)).toHaveLength(1);
});
