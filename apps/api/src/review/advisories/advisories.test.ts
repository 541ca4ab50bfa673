import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import { afterAll, beforeAll, expect, test } from "vitest";
import { deviceWith, everyItemOf, finding, installation, osvRecord } from "../../testing/test-fleet.ts";
import { startTestService, type TestService } from "../../testing/test-service.ts";
import { advisoryRefreshes } from "../assessment/tables.ts";

const asked: string[] = [];
let isOsvDown = false;
let recordState: "listed" | "withdrawn" | "gone" = "listed";
/** Answers as the OSV API does, with the record on `widget` behind a second page. */
const osv = createServer((request, response) => {
  void text(request).then((body) => {
    asked.push(body);
    if (isOsvDown) return response.end("<html>Blocked by the proxy</html>");
    if (request.url !== "/v1/querybatch") {
      const fields = recordState === "withdrawn" ? { withdrawn: "2026-01-01T00:00:00Z" } : {};
      response.statusCode = recordState === "gone" ? 404 : 200;
      return response.end(JSON.stringify(osvRecord("OSV-9", "widget", "9.0.0", fields)));
    }
    const results = JSON.parse(body).queries.map((query: any) => {
      if (query.package.name !== "widget" || recordState !== "listed") return {};
      return query.page_token ? { vulns: [{ id: "OSV-9" }] } : { next_page_token: "more" };
    });
    return response.end(JSON.stringify({ results }));
  });
});

let service: TestService;
beforeAll(async () => {
  await once(osv.listen(0, "127.0.0.1"), "listening");
  service = await startTestService({
    AMBIT_OSV_URL: `http://127.0.0.1:${(osv.address() as AddressInfo).port}`,
  });
  await deviceWith(service, "old", {
    servers: [
      installation("w", "npx widget@1.0.0"),
      installation("w2", "npx -y widget", { installedVersion: "1.1.0" }),
    ],
  });
  await deviceWith(service, "new", {
    servers: [installation("w", "npx widget@2.0.0")],
    findings: [finding("known-vulnerability", { subject: "MADE-UP" })],
  });
  await deviceWith(service, "unknown", {
    servers: [
      installation("w", "npx widget"),
      installation("r", "npx mcp-remote@0.1.0 https://remote.example/mcp"),
    ],
  });
});
afterAll(async () => {
  await service.close();
  osv.close();
});

async function affecting() {
  return (await service.admin.get("/advisories?affecting=true")).items
    .map(({ id, people }: any) => `${id} ${people}`)
    .sort();
}

test("bundled advisories work with no import, also on the bridge to a URL", async () => {
  expect(await affecting()).toEqual(["GHSA-6xpm-ggf7-wc3p 1"]);
  expect((await service.admin.get("/findings")).items).toMatchObject([
    { server: "mcp-remote (to https://remote.example/mcp)" },
  ]);
  expect((await service.admin.send("DELETE", "/advisories/GHSA-6xpm-ggf7-wc3p")).status).toBe(409);
  expect(await everyItemOf(service, "/advisories", 5)).toEqual(await everyItemOf(service, "/advisories"));
});

test("an import flags the fleet with no new upload, and leads to the people and the launches to deny", async () => {
  const records = [
    osvRecord("OSV-1", "widget", "1.5.0"),
    osvRecord("OSV-2", "later", "1.5.0"),
    { name: "not a record" },
  ];
  expect(await service.admin.post("/advisories/import", records)).toMatchObject({
    imported: 2,
    problems: [expect.stringContaining("Record 3")],
  });
  const [{ affected }] = (await service.admin.get("/advisories?q=osv-1")).items;
  expect(affected).toMatchObject([
    { server: "widget", people: 1, launchIds: [expect.any(String), expect.any(String)] },
  ]);
  const { items } = await service.admin.get(`/accounts?finding=${affected[0].findingId}`);
  expect(items).toMatchObject([
    { hostname: "old", findings: [{ server: "w", fix: "Pin version 1.5.0 or later." }, { server: "w2" }] },
  ]);
  expect((await service.admin.get("/findings?code=unknown-version")).items).toMatchObject([
    { server: "widget", people: 1 },
  ]);

  await deviceWith(service, "late", { servers: [installation("l", "npx later@1.0.0")] });
  expect(await affecting()).toEqual(["GHSA-6xpm-ggf7-wc3p 1", "OSV-1 1", "OSV-2 1"]);
  await service.admin.post("/advisories/import", { id: "OSV-1", withdrawn: "2026-01-01T00:00:00Z" });
  await service.admin.delete("/advisories/OSV-2");
  expect(await affecting()).toEqual(["GHSA-6xpm-ggf7-wc3p 1"]);
  expect((await service.admin.send("POST", "/advisories/import", { mcpServers: {} })).body.error.code).toBe(
    "not-osv",
  );
});

test("the OSV API is asked only when that is turned on, and is sent only package names", async () => {
  await service.runJob("refresh advisories");
  expect((await service.admin.send("POST", "/advisories/refresh")).status).toBe(409);
  expect(asked).toEqual([]);

  await deviceWith(service, "wrapped", { servers: [installation("x", "private-tool -- npx behind@1.0.0")] });
  await service.admin.patch("/settings", { refreshAdvisories: true });
  await service.runJob("refresh advisories");
  expect(await affecting()).toContain("OSV-9 2");
  expect(JSON.parse(asked[0] ?? "").queries).toContainEqual({
    package: { ecosystem: "npm", name: "mcp-remote" },
  });
  expect(asked[0]).toContain('"behind"');
  expect(asked.join()).not.toMatch(/private-tool|remote\.example|\d\.\d/);

  isOsvDown = true;
  expect((await service.admin.send("POST", "/advisories/refresh")).body.error).toMatchObject({
    code: "osv-unreachable",
    message: expect.stringContaining("not JSON"),
  });
  expect(await affecting()).toContain("OSV-9 2");
});

test("a refresh that was dated by a clock 30 days ahead does not put off the next", async () => {
  isOsvDown = false;
  async function asksOsv() {
    asked.length = 0;
    await service.runJob("refresh advisories");
    return asked.length > 0;
  }
  expect(await asksOsv()).toBe(false);
  await service.db.update(advisoryRefreshes).set({ at: new Date(Date.now() + 30 * 86_400_000) });
  expect([await asksOsv(), await asksOsv()]).toEqual([true, false]);
});

test("a refresh drops a record that was withdrawn, and keeps one that a mirror has only lost", async () => {
  async function isHeldWhen(state: typeof recordState) {
    recordState = state;
    await service.admin.post("/advisories/refresh");
    return (await affecting()).includes("OSV-9 2");
  }
  expect([await isHeldWhen("gone"), await isHeldWhen("withdrawn"), await isHeldWhen("listed")]).toEqual([
    true,
    false,
    true,
  ]);
});

test("the checklist's point on patching follows imported advisories, and counts each person once", async () => {
  async function peopleWith(state: string) {
    const items = await everyItemOf(service, `/accounts?check=pinned&checkState=${state}`);
    const points = (await service.admin.get("/readiness")).items;
    expect(points.find(({ id }: any) => id === "pinned")[state]).toBe(items.length);
    return items.map(({ hostname }) => hostname);
  }
  await deviceWith(service, "twice", {
    servers: [installation("a", "npx gadget@1.0.0"), installation("b", "npx gizmo@1.0.0")],
  });
  const [{ id }] = (await service.admin.get("/devices?q=twice")).items;
  async function ownState() {
    const { accounts } = await service.admin.get(`/devices/${id}`);
    return accounts[0].checklist.find((point: any) => point.id === "pinned").state;
  }
  const [failing, { readiness }] = [await peopleWith("fail"), await service.admin.get("/overview")];
  expect(await peopleWith("pass")).toContain("twice");
  expect(await ownState()).toBe("pass");

  await service.admin.post("/advisories/import", [
    osvRecord("OSV-3", "gadget", "2.0.0"),
    osvRecord("OSV-4", "gizmo", "2.0.0"),
  ]);
  expect(new Set(await peopleWith("fail"))).toEqual(new Set([...failing, "twice"]));
  expect(await peopleWith("fail")).toHaveLength(failing.length + 1);
  expect(await peopleWith("pass")).not.toContain("twice");
  expect(await ownState()).toBe("fail");
  expect((await service.admin.get("/overview")).readiness).toBeLessThan(readiness);
});
