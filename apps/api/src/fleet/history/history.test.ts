import { parse } from "csv-parse/sync";
import { sql } from "drizzle-orm";
import { afterAll, beforeAll, expect, test } from "vitest";
import {
  deviceWith,
  dumpDatabase,
  everyItemOf,
  finding,
  installation,
  silence,
} from "../../testing/test-fleet.ts";
import { startTestService, type TestService } from "../../testing/test-service.ts";

let service: TestService;
beforeAll(async () => {
  service = await startTestService();
});
afterAll(() => service.close());

function running(launch: string, fields = {}) {
  return { servers: [installation("it", launch, fields)] };
}

function historyOf(name: string) {
  return everyItemOf(service, `/history?server=npm:${name}`, 1);
}

test("history says who had which version from when to when, after the server has gone from every machine", async () => {
  const first = await deviceWith(service, "first", running("npx mailer@1.0.15"));
  await first.report(running("npx -y mailer@1.0.15 --verbose"));
  await first.report(running("npx mailer@1.0.16"));
  const second = await deviceWith(
    service,
    "second",
    running("npx mailer", { client: "cursor", installedVersion: "1.0.16" }),
  );
  await first.report({});
  await first.report(running("npx mailer@1.0.16"));
  expect((await historyOf("mailer")).map(({ removedAt }) => removedAt !== null)).toEqual([
    true,
    true,
    false,
    false,
  ]);

  await first.report({});
  await second.report({ name: "another-account" });
  const items = await historyOf("mailer");
  expect(items).toMatchObject([
    {
      hostname: "first",
      account: "dev-1",
      client: "claude-code",
      version: "1.0.15",
      removedAt: items[1].firstSeenAt,
    },
    { hostname: "first", version: "1.0.16" },
    { hostname: "first", version: "1.0.16" },
    { hostname: "second", account: "dev-1", client: "cursor", version: "1.0.16" },
  ]);
  for (const { firstSeenAt, removedAt } of items)
    expect(Date.parse(removedAt)).toBeGreaterThan(Date.parse(firstSeenAt));
  expect(
    parse(await service.admin.get("/history.csv?server=npm:mailer"), { columns: true, bom: true }),
  ).toMatchObject(
    items.map(({ hostname, version, firstSeenAt, removedAt }) => ({
      hostname,
      version,
      firstSeenAt,
      removedAt,
    })),
  );

  expect((await service.admin.get("/servers?q=mailer")).items).toEqual([]);
  const [found] = (await service.admin.get("/search?q=mailer@1.0.16")).items;
  expect(await service.admin.get(`/servers/${found.id}`)).toMatchObject({ key: "npm:mailer", people: 0 });
});

test("a device that was retired or revoked removed nothing, and one that is deleted leaves no history", async () => {
  const retired = await deviceWith(service, "retired", running("npx lingering@1.0.0"));
  const revoked = await deviceWith(service, "revoked", running("npx lingering@1.0.0"));
  await silence(service, retired, 400);
  await service.admin.post(`/devices/${revoked.id}/revoke`);
  expect(await historyOf("lingering")).toMatchObject([
    { deviceStatus: "retired", removedAt: null },
    { deviceStatus: "revoked", removedAt: null },
  ]);
  await service.admin.delete(`/devices/${revoked.id}`);
  expect(await historyOf("lingering")).toMatchObject([{ hostname: "retired" }]);
});

test("a server that is not known has no history, and a bad key is refused", async () => {
  expect(await historyOf("never-seen")).toEqual([]);
  expect((await service.admin.send("GET", "/history?server=mailer")).text).toContain("no server's key");
});

test("what has ended is kept for 400 days, or as long as the admin sets, and then erased", async () => {
  const device = await deviceWith(service, "aging", {
    name: "departed",
    servers: [installation("a", "npx bygone@1.0.0")],
    findings: [finding("unpinned-package", { server: "a", subject: "bygone" })],
  });
  await device.report(running("npx current@1.0.0"));
  async function isKeptAfter(days: number) {
    await service.runJob("recount");
    const longAgo = sql`now() - make_interval(days => ${days}::int)`;
    for (const table of ["installations", "occurrences"])
      await service.db.execute(sql`update ${sql.identifier(table)} set
        first_seen_at = first_seen_at - interval '2 years', ended_at = case when ended_at is not null then ${longAgo} end`);
    await service.runJob("expire history");
    const closed = (await service.admin.get("/findings?status=closed&subject=bygone")).items;
    expect(await historyOf("bygone")).toHaveLength(closed.length);
    return closed.length === 1;
  }
  expect(await isKeptAfter(399)).toBe(true);
  await service.admin.patch("/settings", { historyDays: 500 });
  expect(await isKeptAfter(499)).toBe(true);
  expect(await isKeptAfter(501)).toBe(false);
  expect(await dumpDatabase(service)).not.toMatch(/bygone|departed/);
  expect(await historyOf("current")).toHaveLength(1);
});
