import { afterAll, beforeAll, expect, test } from "vitest";
import { deviceWith, everyItemOf, installation, osvRecord, queuedNotices } from "../../testing/test-fleet.ts";
import { startTestService, type TestService } from "../../testing/test-service.ts";

const BUNDLED = "GHSA-6xpm-ggf7-wc3p";

let service: TestService;
beforeAll(async () => {
  service = await startTestService();
});
afterAll(() => service.close());

function personWith(hostname: string, ...launches: string[]) {
  return deviceWith(service, hostname, {
    servers: launches.map((launch, at) => installation(`s${at}`, launch)),
  });
}

async function advisory(id: string) {
  return (await service.admin.get(`/advisories?q=${id}`)).items.find((item: any) => item.id === id);
}

function store(...records: object[]) {
  return service.admin.post("/advisories/import", records);
}

test("a person counts once for an advisory, and a search for a version counts only that version", async () => {
  const bridge = (version: string, host: string) => `npx mcp-remote@${version} https://${host}.example/mcp`;
  await personWith("bridged", bridge("0.1.0", "a"), bridge("0.1.0", "b"), "npx sorter@1.0.0");
  await personWith("newer", bridge("0.1.30", "a"), "npx sorter@2.0.0", "npx -y sorter@2.0.0");
  expect(await advisory(BUNDLED)).toMatchObject({ people: 1, affected: [{ people: 1 }, { people: 1 }] });
  for (const [q, people] of Object.entries({ sorter: 2, "sorter@1.0.0": 1, "sorter@2.0.0": 1 }))
    expect((await service.admin.get(`/search?q=${q}`)).items, q).toMatchObject([{ type: "server", people }]);
});

test("an alias or a new severity leaves a flaw its one finding, and that finding its acceptance", async () => {
  const { affected, aliases } = await advisory(BUNDLED);
  const path = `/findings/${affected[0].findingId}`;
  await service.admin.put(`${path}/acceptance`, { reason: "Known", expiresAt: "2100-01-01T00:00:00Z" });
  const record = (id: string, alias: string, severity: string) =>
    osvRecord(id, "mcp-remote", "0.1.16", { aliases: [alias], database_specific: { severity } });

  await store(record(aliases[0], BUNDLED, "LOW"));
  for (const id of [BUNDLED, aliases[0]]) expect(await advisory(id)).toMatchObject({ people: 1, affected });
  expect(await service.admin.get(path)).toMatchObject({ status: "accepted", severity: "critical" });

  await store(record(BUNDLED, aliases[0], "MODERATE"));
  expect(await service.admin.get(path)).toMatchObject({ status: "accepted", severity: "medium" });
  expect((await service.admin.get("/findings?status=all&code=known-vulnerability")).items).toHaveLength(2);
});

test("records that turn out not to be aliases each get their own finding and count", async () => {
  await personWith("split", "npx twin@1.0.0");
  const records = [
    osvRecord("A-1", "twin", "2.0.0"),
    osvRecord("A-2", "twin", "2.0.0"),
    osvRecord("A-3", "twin", "0.5.0"),
  ];
  await store(...records, osvRecord("A-4", "twin", "0.1.0", { aliases: ["A-1", "A-2", "A-3"] }));
  const people = () => Promise.all(records.map(async ({ id }) => (await advisory(id)).people));
  expect(await people()).toEqual([1, 1, 1]);
  await service.admin.delete("/advisories/A-4");
  expect(await people()).toEqual([1, 1, 0]);
  expect((await service.admin.get("/findings?q=twin")).items).toHaveLength(2);
});

test("an unknown version is possibly affected, and the advisory leads to its people", async () => {
  await personWith("floating", "npx -y floater");
  await personWith("safe", "npx -y floater@3.0.0");
  await store(osvRecord("B-1", "floater", "2.0.0"));
  expect((await service.admin.get("/advisories?affecting=true&q=B-1")).items).toMatchObject([
    { people: 0, possiblyAffected: 1 },
  ]);
  expect((await service.admin.get("/accounts?possibleAdvisory=B-1")).items).toMatchObject([
    { hostname: "floating", findings: [{ code: "unknown-version" }] },
  ]);
});

test("a CVSS vector of 10.0 makes a critical finding", async () => {
  await personWith("rated", "npx rated@1.0.0");
  const severity = [{ type: "CVSS_V3", score: "CVSS:3.1/AV:N/AC:L/PR:N/UI:N/S:C/C:H/I:H/A:H" }];
  await store(osvRecord("C-1", "rated", "2.0.0", { severity }));
  expect((await service.admin.get("/findings?subject=C-1")).items).toMatchObject([{ severity: "critical" }]);
});

test("malware is called that everywhere, and comes before a milder flaw that more people have", async () => {
  const [wide, stealer] = [installation("w", "npx wide@1.0.0"), installation("s", "npx stealer@1.0.0")];
  const victim = await deviceWith(service, "victim", { servers: [wide, stealer] });
  await deviceWith(service, "bystander", { servers: [wide] });
  await service.admin.post("/advisories/import", [
    osvRecord("ORDER-1", "wide", "2.0.0"),
    osvRecord("MAL-ORDER-2", "stealer", "2.0.0"),
    osvRecord("MAL-ORDER-3", "unused", "2.0.0"),
  ]);
  const listed = await everyItemOf(service, "/advisories?q=order-", 1);
  expect(listed.map(({ id }) => id)).toEqual(["MAL-ORDER-2", "ORDER-1", "MAL-ORDER-3"]);
  const titled = { title: "Malicious package", subject: "MAL-ORDER-2" };
  expect((await service.admin.get("/findings?q=malicious")).items).toMatchObject([titled]);
  expect((await victim.page()).accounts[0].findings).toContainEqual(expect.objectContaining(titled));
});

test("a finding's advice follows its advisory when only the fixed version changes", async () => {
  await personWith("early", "npx ledger@1.0.0");
  await store(osvRecord("OSV-LEDGER", "ledger", "1.5.0"));
  const path = `/findings/${(await advisory("OSV-LEDGER")).affected[0].findingId}`;
  expect((await service.admin.get(path)).fix).toBe("Pin version 1.5.0 or later.");

  await store(osvRecord("OSV-LEDGER", "ledger", "1.7.0"));
  expect((await service.admin.get(path)).fix).toBe("Pin version 1.7.0 or later.");
});

test("a finding is announced again each time that it gets worse, and for no other change", async () => {
  await service.runJob("announce");
  await service.admin.post("/webhooks", {
    name: "worse",
    url: "https://hooks.example.test/worse",
    events: ["finding.critical", "finding"],
    minSeverity: "high",
  });
  await personWith("worsening", "npx sinker@1.0.0");
  let seen = 0;
  async function toldOf(id: string, severity: string, fields = {}) {
    await store(osvRecord(id, "sinker", "2.0.0", { database_specific: { severity }, ...fields }));
    await service.runJob("announce");
    const notices = (await queuedNotices(service)).slice(seen);
    seen += notices.length;
    return notices.map(({ event }): string => event).sort();
  }
  const both = ["finding", "finding.critical"];
  expect(await toldOf("SINK-1", "LOW")).toEqual([]);
  expect(await toldOf("SINK-1", "HIGH")).toEqual(["finding"]);
  expect(await toldOf("SINK-1", "CRITICAL")).toEqual(both);
  expect(await toldOf("SINK-1", "CRITICAL", { summary: "Reworded" })).toEqual([]);
  expect(await toldOf("SINK-1", "HIGH")).toEqual([]);
  expect(await toldOf("MAL-SINK-2", "LOW", { aliases: ["SINK-1"] })).toEqual(both);
});

test("a critical finding is called malware, and announced, when its record changes in nothing else", async () => {
  await personWith("turning", "npx turncoat@1.0.0");
  async function importWith(fields: object) {
    await store(
      osvRecord("TURN-1", "turncoat", "2.0.0", { database_specific: { severity: "CRITICAL", ...fields } }),
    );
    await service.runJob("announce");
  }
  await importWith({});
  await importWith({ cwe_ids: ["CWE-506"] });
  expect((await service.admin.get("/findings?subject=TURN-1")).items).toMatchObject([
    { title: "Malicious package" },
  ]);
  expect((await queuedNotices(service)).at(-1).summary).toBe("Malicious package: turncoat, TURN-1.");
});
