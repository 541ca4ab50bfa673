import { randomBytes } from "node:crypto";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createSecrets } from "../../apps/api/src/platform/secrets.ts";
import { median } from "../figure.ts";
import { type Call, rateOf } from "./client.ts";
import { type Server, servicePath, startServer } from "./processes.ts";
import { AT_ONCE, Simulator } from "./simulator.ts";
import { type FleetShape, rulesOf } from "./synthetic-fleet.ts";

const DEVICES_PER_BATCH = 2000;

/** A running service with its groups, rules and simulated devices. */
export interface Stage {
  service: Server;
  simulator: Simulator;
  /** What signs the devices' credentials, so that the baseline can verify the same ones. */
  jwtSecret: string;
  admin: <Answer>(method: Call["method"], path: string, body?: object) => Promise<Answer>;
  download: (path: string) => Promise<string>;
}

async function prepare(
  service: Server,
  token: string,
  shape: FleetShape,
  rules: number,
): Promise<Omit<Stage, "jwtSecret">> {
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
    admin,
    download: (path) => service.client.text({ method: "GET", path, token }),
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
      jwtSecret: createSecrets(secretKey).sign("device-credentials", ""),
    });
  } finally {
    await service?.stop();
    rmSync(folder, { recursive: true, force: true });
  }
}

/** Enrols devices up to `size` and sends their first reports and proofs. Gives the median rates a second. */
export async function grow(
  { simulator }: Stage,
  size: number,
): Promise<{ enrollments: number; firstReports: number }> {
  const [enrollments, firstReports]: [number[], number[]] = [[], []];
  while (simulator.devices.length < size) {
    const { devices, rate } = await simulator.enroll(
      Math.min(DEVICES_PER_BATCH, Math.ceil(size / 5), size - simulator.devices.length),
    );
    enrollments.push(rate);
    firstReports.push(await rateOf(devices, AT_ONCE, (device) => simulator.sync(device)));
    await rateOf(devices, AT_ONCE, (device) => simulator.prove(device, 1));
  }
  return { enrollments: median(enrollments), firstReports: median(firstReports) };
}
