// One API process, real PostgreSQL and the simulator share this machine, and speak over loopback.
import { resolve } from "node:path";
import { setTimeout } from "node:timers/promises";
import type { Overview } from "@ambit/schema";
import { startPostgres } from "../scripts/postgres.mjs";
import { type Figure, figure } from "./figure.ts";
import {
  changeToServerRules,
  countsCatchUp,
  measureAllowlistPreview,
  measureDecisions,
  measureUploadShowing,
  release,
} from "./fleet/administration.ts";
import { millisecondsOf } from "./fleet/client.ts";
import { currentTables, releasedTables } from "./fleet/copied-tables.ts";
import { multiplyFleet, vacuum } from "./fleet/copies.ts";
import { dashboardViews, measureViews } from "./fleet/dashboard.ts";
import { measureCheckIns, measureReports } from "./fleet/rates.ts";
import { Results } from "./fleet/results.ts";
import { type Setting, type Stage, seed, withStage } from "./fleet/stage.ts";
import { runSteadyLoad } from "./fleet/steady-load.ts";

export interface FleetOptions {
  quick: boolean;
  devices?: string;
  /** A built checkout of an older version. */
  from?: string;
}

const fullPlan = {
  devices: 100_000,
  /** These come through the API, and the rest are copies of them. */
  seeded: 1000,
  embeddedDevices: 3000,
  launches: 20_000,
  rules: 2000,
  rounds: 5,
  viewRepeats: 20,
  steadySeconds: 60,
};
type Plan = typeof fullPlan;

const quickPlan: Plan = {
  devices: 300,
  seeded: 100,
  embeddedDevices: 50,
  launches: 2000,
  rules: 200,
  rounds: 2,
  viewRepeats: 2,
  steadySeconds: 3,
};

const groups = ["default", ...Array.from({ length: 9 }, (_, index) => `group-${index + 1}`)];

function planOf({ quick, devices }: FleetOptions): Plan & { copies: number; setting: Setting } {
  const plan = { ...(quick ? quickPlan : fullPlan) };
  if (devices !== undefined) {
    if (!/^[1-9]\d+$/.test(devices)) throw new Error("Give --devices a whole number of 10 or more.");
    plan.devices = plan.embeddedDevices = Number(devices);
  }
  const copies = Math.ceil(plan.devices / plan.seeded) - 1;
  return {
    ...plan,
    copies,
    seeded: Math.ceil(plan.devices / (copies + 1)),
    setting: { shape: { seed: 1, launches: plan.launches, groups }, rules: plan.rules },
  };
}

async function onPostgres(
  setting: Setting,
  work: (stage: Stage, url: string) => Promise<void>,
): Promise<void> {
  const postgres = await startPostgres({ shared_buffers: "1GB", max_wal_size: "8GB" });
  await withStage({ ...setting, databaseUrl: postgres.url }, (stage) => work(stage, postgres.url)).finally(
    () => postgres.stop(),
  );
}

/** On a service that has just started, so that its memory is what serving takes and not what seeding left. */
async function serveSteadily(
  stage: Stage,
  plan: Plan,
): Promise<Awaited<ReturnType<typeof runSteadyLoad>> & { startMs: number }> {
  await countsCatchUp(stage);
  const views = [...(await dashboardViews(stage)).values()];
  const startMs = await stage.restart();
  const until = setTimeout(plan.steadySeconds * 1000);
  return { startMs, ...(await runSteadyLoad(stage, { fleetSize: plan.devices, views, until })) };
}

async function measureSteadyLoad(stage: Stage, plan: Plan, smallFleetMegabytes?: number): Promise<Figure[]> {
  const { startMs, failures, p99, peakMegabytes } = await serveSteadily(stage, plan);
  const growth = `the same, as a multiple of that with ${plan.seeded} devices`;
  return [
    figure("start to first page, ms", startMs, 2000),
    figure(`failures in ${plan.steadySeconds} s of steady load`, failures, 0),
    figure("p99 under steady load, ms", p99, 100),
    figure("peak memory under steady load, MB", peakMegabytes, 200),
    ...(smallFleetMegabytes ? [figure(growth, peakMegabytes / smallFleetMegabytes, 1.15)] : []),
  ];
}

/** Under each kind of rule and delivery. */
async function measurePolicies(stage: Stage, plan: Plan, fleetSize: number, results: Results): Promise<void> {
  const rounds = [
    ["exact rules", "exact", async () => []],
    ["server rules, mdm", "server", () => changeToServerRules(stage, plan.rules)],
    ["server rules, reporter", "server", () => release(stage, { mode: "monitor", delivery: "reporter" })],
  ] as const;
  for (const [name, kind, prepare] of rounds) {
    const decide = (): Promise<Figure[]> => measureDecisions(stage, plan.rounds, kind);
    await results.attempt("a release", prepare, `${name}: `);
    await results.attempt("decisions", decide, `${name}, monitor mode: `);
    await results.attempt(
      "the largest preview",
      () => measureAllowlistPreview(stage, fleetSize),
      `${name}: `,
    );
    await results.attempt("a release", () => release(stage, { mode: "allowlist" }), `${name}: `);
    await results.attempt("decisions", decide, `${name}, allowlist mode: `);
    if (name !== "server rules, mdm") continue;
    // The largest releases, and the only ones whose missing launches a job counts.
    await results.attempt("views", () => measureViews(stage, plan.viewRepeats), `${name}: `);
    await results.attempt(
      "steady load",
      () => measureSteadyLoad(stage, { ...plan, devices: fleetSize }),
      `${name}: `,
    );
  }
}

export async function measureFleet(options: FleetOptions): Promise<Figure[]> {
  const plan = planOf(options);
  const results = new Results();
  await onPostgres(plan.setting, async (stage, url) => {
    await seed(stage, plan.seeded);
    // At the large fleet's rate, so that the two differ only in what the database holds.
    const small = await serveSteadily(stage, plan);
    results.add([figure(`peak memory with ${plan.seeded} devices, MB`, small.peakMegabytes)]);
    await countsCatchUp(stage);
    const restartMs = await stage.restart(async () => {
      const took = await millisecondsOf(() => multiplyFleet(stage, url, plan.copies, currentTables));
      results.add([figure(`copying the fleet to ${plan.devices} devices, s`, took / 1000)]);
    });
    const recountMs = await millisecondsOf(() => countsCatchUp(stage));
    const { servers } = await stage.admin<Overview>("GET", "/overview");
    results.add([
      figure("starting and counting the whole fleet afresh, s", (restartMs + recountMs) / 1000),
      figure("distinct servers", servers.total),
    ]);
    await vacuum(url);
    await results.attempt("steady load", () => measureSteadyLoad(stage, plan, small.peakMegabytes));
    await results.attempt("views", () => measureViews(stage, plan.viewRepeats));
    await results.attempt("check-ins", () => measureCheckIns(stage, url, plan.rounds));
    await results.attempt("reports", () => measureReports(stage, plan.rounds));
    await results.attempt("counts", () => measureUploadShowing(stage, plan.rounds));
    await measurePolicies(stage, plan, plan.devices, results);
  });
  return results.figures;
}

export async function measureEmbedded(options: FleetOptions): Promise<Figure[]> {
  const plan = planOf(options);
  const results = new Results(`embedded database at ${plan.embeddedDevices} devices: `);
  await withStage(plan.setting, async (stage) => {
    await seed(stage, plan.embeddedDevices);
    await countsCatchUp(stage);
    await results.attempt("views", () => measureViews(stage, plan.viewRepeats));
    await measurePolicies(stage, plan, plan.embeddedDevices, results);
  });
  return results.figures;
}

/** Seeds through an older version, and then starts this one on its database. */
export async function measureMigration(options: FleetOptions): Promise<Figure[]> {
  if (!options.from) throw new Error("Give --from the folder of a built checkout of an older version.");
  const plan = planOf(options);
  const results = new Results(`upgrade at ${plan.devices} devices: `);
  await onPostgres({ ...plan.setting, checkout: resolve(options.from) }, async (stage, url) => {
    await seed(stage, plan.seeded);
    await countsCatchUp(stage);
    const startMs = await stage.restart(() => multiplyFleet(stage, url, plan.copies, releasedTables));
    results.add([figure("start to first page, s", startMs / 1000)]);
    const catchUpMs = await millisecondsOf(() => countsCatchUp(stage));
    results.add([figure("start until everyone is counted, s", (startMs + catchUpMs) / 1000)]);
  });
  return results.figures;
}
