import { sql } from "drizzle-orm";
import { afterAll, beforeAll, expect, test } from "vitest";
import { deviceWith, enrollDevice, installation, serverPage } from "../../testing/test-fleet.ts";
import { startTestService, type TestService } from "../../testing/test-service.ts";

let service: TestService;
beforeAll(async () => {
  service = await startTestService();
});
afterAll(() => service.close());

function addRule(rule: object) {
  return service.admin.post("/rules", { action: "allow", reason: "Decided", ...rule });
}

test("an approval for one group leaves the server unreviewed in the others", async () => {
  await service.admin.post("/groups", { name: "pilot" });
  const report = { servers: [installation("t", "npx trial@1.0.0")] };
  await (await enrollDevice(service, "early", { group: "pilot" })).report(report);
  const late = await deviceWith(service, "late", report);
  await addRule({ serverCommand: ["npx", "trial@1.0.0"], groups: ["pilot"] });
  const reviewIn = async (query: string) => (await service.admin.get(`/servers?${query}`)).items[0]?.review;
  expect([await reviewIn("group=pilot"), await reviewIn("group=default")]).toEqual([
    "approved",
    "unreviewed",
  ]);
  expect(await reviewIn("review=approved")).toBeUndefined();
  expect((await serverPage(service, "npm:trial")).groups).toMatchObject([
    { group: "default", review: "unreviewed" },
    { group: "pilot", review: "approved" },
  ]);
  await service.admin.patch(`/devices/${late.id}`, { group: "pilot" });
  expect(await reviewIn("review=approved")).toBe("approved");
});

test("a relaunch closes and opens again with an allow that names no one host", async () => {
  await deviceWith(service, "around", {
    servers: [installation("w", "https://wiki.corp.example/mcp?team=b")],
  });
  const relaunches = async () => (await service.admin.get("/findings?code=denied-server-relaunched")).items;
  await addRule({ action: "deny", serverUrl: "https://wiki.corp.example/mcp?team=a" });
  expect(await relaunches()).toHaveLength(1);
  const { id } = await addRule({ serverUrl: "https://*.corp.example/*" });
  expect(await relaunches()).toHaveLength(0);
  await service.admin.delete(`/rules/${id}`);
  expect(await relaunches()).toHaveLength(1);
  await addRule({ action: "deny", server: "url:https://wiki.corp.example/mcp" });
  expect(await relaunches(), "under a deny of the whole server").toHaveLength(0);
});

test("a deny of one command reaches the launch whose fallback makes it that command, and no other", async () => {
  const lines = ["npx many@1.0.0 a", "npx many@1.0.0 ${FOLDER:-a}", "npx many@1.0.0 b"];
  await deviceWith(service, "many", { servers: lines.map((line, index) => installation(`m${index}`, line)) });
  const state = async () => [
    (await serverPage(service, "npm:many")).unreviewedLaunches,
    (await service.admin.get("/findings?code=denied-server-relaunched&q=many")).items.length,
  ];
  const elsewhere = await addRule({ serverCommand: ["npx", "many@2.0.0"], groups: ["pilot"] });
  expect(await state()).toEqual([3, 0]);
  await addRule({ action: "deny", serverCommand: ["npx", "many@1.0.0", "a"] });
  expect(await state(), "an allow in another group excuses no relaunch").toEqual([1, 1]);
  await service.admin.put(`/rules/${elsewhere.id}`, {
    action: "allow",
    reason: "All",
    serverCommand: ["npx", "many@2.0.0"],
  });
  expect(await state()).toEqual([1, 0]);
  await addRule({ action: "deny", serverCommand: ["npx", "many@1.0.0", "${OTHER:-b}"] });
  expect(await state()).toEqual([0, 0]);
});

test.each(["2100-01-01T00:00:00+23:00", "9999-12-31T23:59:59-12:00"])(
  "an expiry of %s, which PostgreSQL cannot read, stops no count",
  async (expiresAt) => {
    const name = `lasting-${expiresAt.slice(0, 4)}`;
    await deviceWith(service, name, { servers: [installation("l", `npx ${name}@1.0.0`)] });
    const { id } = await addRule({ serverCommand: ["npx", `${name}@1.0.0`], expiresAt });
    expect((await serverPage(service, `npm:${name}`)).review).toBe("approved");
    // As a policy file may keep it.
    await service.db.execute(
      sql`update rules set rule = rule || '{"expiresAt": "0000-01-01T00:00:00Z"}', updated_at = now() where id = ${id}`,
    );
    expect((await serverPage(service, `npm:${name}`)).review).toBe("unreviewed");
  },
);
