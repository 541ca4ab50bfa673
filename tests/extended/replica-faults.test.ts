import { randomBytes } from "node:crypto";
import { setTimeout } from "node:timers/promises";
import { afterAll, beforeAll, expect, test } from "vitest";
import { startPostgres, type ThrowawayPostgres } from "../../scripts/postgres.mjs";
import { type Service, startService } from "../support/service.ts";
import { enrolDevice, sendAsDevice, uploadOf } from "../support/simulated-device.ts";

const DEVICES = 40;
const MOST_ROUNDS = 2000;
let postgres: ThrowawayPostgres;
let replicas: [Service, Service];

beforeAll(async () => {
  postgres = await startPostgres();
  const shared = {
    DATABASE_URL: postgres.url,
    AMBIT_SECRET_KEY: randomBytes(32).toString("hex"),
    AMBIT_BOOTSTRAP_TOKEN: randomBytes(32).toString("hex"),
  };
  // At once, so that both find the database empty and race to migrate it.
  replicas = await Promise.all([startService(shared), startService(shared)]);
});
afterAll(async () => {
  await Promise.all(replicas.map((replica) => replica.remove()));
  await postgres.stop();
});

async function auditLog() {
  const lines = await (await replicas[0].send("GET /audit-events.ndjson")).text();
  return lines
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
}

test("nothing acknowledged is lost or doubled when a replica, then the database, dies", async () => {
  const { token } = await replicas[0].call("POST /enrollment-tokens", {});
  const devices: Awaited<ReturnType<typeof enrolDevice>>[] = [];
  while (devices.length < DEVICES)
    devices.push(await enrolDevice(replicas[0].url, token, `host-${devices.length}`));
  const statuses = new Set<number>();
  const acknowledgedTokens: string[] = [];
  const acknowledgedRound = devices.map(() => -1);
  let acknowledged = 0;
  let isLoading = true;

  async function succeeds(request: Promise<Response>) {
    const response = await request.catch(() => undefined);
    if (response) statuses.add(response.status);
    await response?.arrayBuffer().catch(() => undefined);
    await setTimeout(response?.ok ? 50 : 200);
    if (response?.ok) acknowledged++;
    return response?.ok;
  }

  // No report is sent twice, so a lost one cannot be hidden by a retry.
  async function report({ credential }: { credential: string }, index: number) {
    for (let round = 0; isLoading && round < MOST_ROUNDS; round++) {
      const upload = uploadOf(["shared", `own-${index}-round-${round}`]);
      if (await succeeds(sendAsDevice(replicas[round % 2]!.url, credential, "PUT /device/report", upload)))
        acknowledgedRound[index] = round;
    }
  }

  async function administer() {
    for (let round = 0; isLoading && round < MOST_ROUNDS; round++) {
      const name = `token-${round}`;
      if (await succeeds(replicas[round % 2]!.send("POST /api-tokens", { name, role: "viewer" })))
        acknowledgedTokens.push(name);
    }
  }

  async function moreProgress() {
    const goal = acknowledged + 200;
    await expect.poll(() => acknowledged, { timeout: 60_000 }).toBeGreaterThan(goal);
  }

  async function expectEveryReportKept() {
    const { items } = await replicas[0].call("GET /servers?limit=500");
    const present = items.filter((server: any) => server.people > 0);
    expect(present.find((server: any) => server.name === "shared").people).toBe(DEVICES);
    for (const [index, round] of acknowledgedRound.entries()) {
      const own = present.filter((server: any) => server.name.startsWith(`own-${index}-`));
      expect(own.map((server: any) => server.people)).toEqual([1]);
      expect(Number(own[0].name.split("-").at(-1))).toBeGreaterThanOrEqual(round);
    }
  }

  const load = Promise.all([...devices.map(report), administer()]);
  await moreProgress();
  await replicas[1].stop("SIGKILL");
  await moreProgress();
  await replicas[1].restart();
  await moreProgress();
  await postgres.crash();
  await setTimeout(1500);
  expect((await fetch(`${replicas[0].url}/readyz`)).status).toBe(503);
  // The load ends during the outage, so that what is there afterwards is what survived it.
  isLoading = false;
  await load;
  await postgres.start();

  for (const { url } of replicas)
    await expect.poll(async () => (await fetch(`${url}/readyz`)).status, { timeout: 30_000 }).toBe(200);
  await expectEveryReportKept();
  expect([...statuses].sort((a, b) => a - b)).toEqual([200, 503]);

  const audited = (await auditLog())
    .filter(({ action }) => action === "api-token.created")
    .map(({ target }) => target);
  expect(new Set(audited).size).toBe(audited.length);
  expect(audited).toEqual(expect.arrayContaining(acknowledgedTokens));
  expect((await replicas[1].call("GET /api-tokens?limit=500")).items).toHaveLength(audited.length);
  expect(await replicas[1].call("GET /audit-events/verification")).toMatchObject({ intact: true });
  for (const { url } of replicas)
    expect(
      (await sendAsDevice(url, devices[0]!.credential, "PUT /device/report", uploadOf(["after"]))).status,
    ).toBe(200);
});

test("two admins publishing at once get one release and one clear conflict", async () => {
  for (let number = 1; number <= 5; number++) {
    await replicas[0].call("POST /rules", {
      action: "deny",
      serverUrl: `https://bad-${number}.example.test/*`,
      reason: "Known to be bad",
    });
    const answers = await Promise.all(replicas.map((replica) => replica.send("POST /releases", {})));
    expect(answers.map(({ status }) => status).sort((a, b) => a - b)).toEqual([200, 409]);
    const { error } = (await answers.find(({ status }) => status === 409)!.json()) as any;
    expect(error.message).toMatch(/release/i);
    expect((await replicas[1].call("GET /releases")).items).toHaveLength(number);
  }
});

test("a revocation on one replica holds on the other at once", async () => {
  const [first, second] = replicas;
  const { deviceId, credential } = await enrolDevice(
    first.url,
    (await first.call("POST /enrollment-tokens", {})).token,
    "leaver",
  );
  const { id, token } = await first.call("POST /api-tokens", { name: "reader", role: "viewer" });
  const statuses = async () => [
    (await sendAsDevice(second.url, credential, "PUT /device/report", uploadOf(["notes"]))).status,
    (await sendAsDevice(second.url, token, "GET /settings", undefined)).status,
  ];
  expect(await statuses()).toEqual([200, 200]);
  await first.call(`POST /devices/${deviceId}/revoke`);
  await first.call(`DELETE /api-tokens/${id}`);
  expect(await statuses()).toEqual([401, 401]);
});
