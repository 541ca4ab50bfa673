import { randomBytes } from "node:crypto";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createSecrets } from "../../apps/api/src/platform/secrets.ts";
import { type Call, rateOf } from "./client.ts";
import { runPolicyCommand, type Server, servicePath, startServer } from "./processes.ts";
import { seedDevices } from "./seeding.ts";
import { AT_ONCE, SHADOWED_ONE_IN, type SimulatedDevice, Simulator } from "./simulator.ts";
import { type FleetShape, rulesOf } from "./synthetic-fleet.ts";

const DEVICES_PER_BATCH = 2000;

/** A running service with its groups, rules and simulated devices. */
export interface Stage {
  service: Server;
  simulator: Simulator;
  databaseUrl: string | undefined;
  /** What signs the devices' credentials, so that the baseline can verify the same ones. */
  jwtSecret: string;
  /** An admin's. */
  token: string;
  admin: <Answer>(method: Call["method"], path: string, body?: object) => Promise<Answer>;
  download: (path: string) => Promise<string>;
  policyCommand: (...args: string[]) => Promise<string>;
}

async function prepare(
  service: Server,
  token: string,
  shape: FleetShape,
  rules: number,
): Promise<Omit<Stage, "jwtSecret" | "databaseUrl">> {
  const admin: Stage["admin"] = (method, path, body) => service.client.json({ method, path, token, body });
  const tokens = new Map<string, string>();
  for (const name of shape.groups) {
    if (name !== "default") await admin("POST", "/groups", { name });
    tokens.set(name, (await admin<{ token: string }>("POST", "/enrollment-tokens", { group: name })).token);
  }
  await admin("POST", "/rules/bulk", { rules: rulesOf(shape, rules) });
  await admin("POST", "/releases", { confirm: true });
  return {
    service,
    simulator: new Simulator(service.client, shape, tokens),
    token,
    admin,
    download: (path) => service.client.text({ method: "GET", path, token }),
    policyCommand: (...args) => runPolicyCommand(service.url, token, args),
  };
}

/** With no `databaseUrl`, the service uses its embedded database. */
export async function withStage<Result>(
  { shape, rules, databaseUrl }: { shape: FleetShape; rules: number; databaseUrl?: string },
  work: (stage: Stage) => Promise<Result>,
): Promise<Result> {
  const [token, secretKey] = [randomBytes(24).toString("hex"), randomBytes(24).toString("hex")];
  const folder = mkdtempSync(join(tmpdir(), "ambit-bench-"));
  let service: Server | undefined;
  try {
    const environment = {
      AMBIT_DATA_DIR: folder,
      AMBIT_BOOTSTRAP_TOKEN: token,
      AMBIT_SECRET_KEY: secretKey,
      AMBIT_LOG_LEVEL: "error",
      DATABASE_URL: databaseUrl ?? "",
    };
    service = await startServer(servicePath, environment);
    return await work({
      ...(await prepare(service, token, shape, rules)),
      databaseUrl,
      jwtSecret: createSecrets(secretKey).sign("device-credentials", ""),
    });
  } finally {
    await service?.stop();
    rmSync(folder, { recursive: true, force: true });
  }
}

/** Adds devices up to `size` and sends their first reports. Those past `enrolled` are seeded. Gives each batch's rates a second. */
export async function grow(
  { simulator, databaseUrl, jwtSecret }: Stage,
  size: number,
  enrolled = size,
): Promise<{ enrollments: number[]; firstReports: number[] }> {
  const [enrollments, firstReports]: [number[], number[]] = [[], []];
  async function sendFirstReports(devices: SimulatedDevice[]): Promise<void> {
    firstReports.push(await rateOf(devices, AT_ONCE, (device) => simulator.sync(device)));
  }
  while (simulator.devices.length < size) {
    const count = Math.min(DEVICES_PER_BATCH, Math.ceil(size / 5), size - simulator.devices.length);
    if (databaseUrl && simulator.devices.length >= Math.max(enrolled, SHADOWED_ONE_IN)) {
      await sendFirstReports(await seedDevices(simulator, databaseUrl, jwtSecret, count));
      continue;
    }
    const { devices, rate } = await simulator.enroll(count);
    enrollments.push(rate);
    await sendFirstReports(devices);
    await rateOf(devices, AT_ONCE, (device) => simulator.prove(device, 1));
  }
  return { enrollments, firstReports };
}
