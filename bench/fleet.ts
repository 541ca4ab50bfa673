// One API process, real PostgreSQL and the simulator share this machine, and speak over loopback.
import type { Overview } from "@ambit/schema";
import { startPostgres } from "../scripts/postgres.mjs";
import { type Figure, figure, median } from "./figure.ts";
import { measureExports, measureOsvImport, measureReleases } from "./fleet/administration.ts";
import { type Client, rateOf } from "./fleet/client.ts";
import { timeViews, type ViewTime } from "./fleet/dashboard.ts";
import { baselinePath, startServer } from "./fleet/processes.ts";
import { AT_ONCE } from "./fleet/simulator.ts";
import { grow, type Stage, withStage } from "./fleet/stage.ts";
import { runSteadyLoad } from "./fleet/steady-load.ts";

const fullPlan = {
  devices: 100_000,
  /** Whether to measure at a tenth of that size too. */
  measuresGrowth: true,
  launches: 20_000,
  rules: 2000,
  rounds: 5,
  requestsPerRound: 5000,
  viewRepeats: 20,
  steadySeconds: 600,
  uploadsAtOnce: 250,
  osvRecords: 10_000,
  embeddedDevices: 10_000,
};
export type Plan = typeof fullPlan;

/** Leaves out the embedded database and overload: starting the one and waiting out the other take ten seconds each. */
const quickPlan: Plan = {
  devices: 1000,
  measuresGrowth: false,
  launches: 2000,
  rules: 200,
  rounds: 3,
  requestsPerRound: 500,
  viewRepeats: 2,
  steadySeconds: 2,
  uploadsAtOnce: 40,
  osvRecords: 500,
  embeddedDevices: 0,
};

const groups = ["default", ...Array.from({ length: 9 }, (_, index) => `group-${index + 1}`)];
const MOST_GROWTH = 1.5;

function atLeast(name: string, value: number, target: number): Figure {
  return { ...figure(name, value, target), met: value >= target };
}

interface Rates {
  baseline: number;
  checkIns: number;
  changedReports: number;
}

/** The three take turns, so that whatever else the machine does falls on each alike. The first round warms up. */
async function measureRates({ simulator }: Stage, baseline: Client | undefined, plan: Plan): Promise<Rates> {
  const rounds: Rates[] = [];
  for (let round = 0; round <= plan.rounds; round++) {
    const devices = simulator.sample(plan.requestsPerRound, round);
    const changed = simulator.sample(plan.requestsPerRound / 5, round);
    const unchanged = {
      baseline: baseline
        ? await rateOf(devices, AT_ONCE, (device) => simulator.checkIn(device, baseline))
        : 0,
      checkIns: await rateOf(devices, AT_ONCE, (device) => simulator.sync(device)),
    };
    for (const device of changed) simulator.change(device);
    rounds.push({
      ...unchanged,
      changedReports: await rateOf(changed, AT_ONCE, (device) => simulator.sync(device)),
    });
  }
  function medianOf(rate: keyof Rates): number {
    return median(rounds.slice(1).map((rates) => rates[rate]));
  }
  return {
    baseline: medianOf("baseline"),
    checkIns: medianOf("checkIns"),
    changedReports: medianOf("changedReports"),
  };
}

/** Each upload that is put off tries again, as a reporter does. */
async function measureOverload({ simulator, service, admin }: Stage, atOnce: number): Promise<Figure[]> {
  const deferredBefore = service.client.deferred;
  const { devices } = await simulator.enroll(atOnce);
  await rateOf(devices, atOnce, (device) => simulator.sync(device));
  const { people } = await admin<Overview>("GET", "/overview");
  return [
    figure(
      `of ${atOnce} first reports at once, answers with Retry-After`,
      service.client.deferred - deferredBefore,
    ),
    figure("acknowledged first reports lost", Math.abs(simulator.devices.length - people), 0),
  ];
}

async function measureSteadyLoad(
  stage: Stage,
  seconds: number,
  prefix: string,
  hasTargets: boolean,
): Promise<Figure[]> {
  const { failures, p99, peakMegabytes } = await runSteadyLoad(stage, seconds);
  return [
    figure(`${prefix}failures in ${seconds} s of steady load`, failures, 0),
    figure(`${prefix}p99 under steady load, ms`, p99, hasTargets ? 100 : undefined),
    figure(`${prefix}peak memory under steady load, MB`, peakMegabytes, hasTargets ? 300 : undefined),
  ];
}

function viewFigures(views: ViewTime[]): Figure[] {
  return [
    figure(
      `p95 of the median one of ${views.length} dashboard views, ms`,
      median(views.map(({ p95 }) => p95)),
      200,
    ),
    ...views
      .filter(({ p95 }, rank) => rank < 3 || p95 > 200)
      .map(({ view, p95 }) => figure(`p95 of ${view}, ms`, p95, 200)),
  ];
}

interface AtSize {
  enrollments: number;
  firstReports: number;
  rates: Rates;
  views: ViewTime[];
}

async function measureAtSize(stage: Stage, baseline: Client, plan: Plan, size: number): Promise<AtSize> {
  return {
    ...(await grow(stage, size)),
    rates: await measureRates(stage, baseline, plan),
    views: await timeViews(stage, plan.viewRepeats),
  };
}

function growthFigures(small: AtSize, large: AtSize): Figure[] {
  const before = new Map(small.views.map((time) => [time.view, time.median]));
  const views = large.views.map(({ view, median: after }) => ({
    view,
    growth: after / (before.get(view) ?? Number.NaN),
  }));
  const worst = views.reduce((most, view) => (view.growth > most.growth ? view : most));
  // Each against its own baseline, since minutes pass between the two.
  const checkIns =
    small.rates.checkIns / small.rates.baseline / (large.rates.checkIns / large.rates.baseline);
  return [
    figure("growth with ten times the devices: time per check-in", checkIns, MOST_GROWTH),
    figure(
      "growth with ten times the devices: time of the median view",
      median(views.map(({ growth }) => growth)),
      MOST_GROWTH,
    ),
    figure(
      `growth with ten times the devices: time of the worst view, ${worst.view}`,
      worst.growth,
      MOST_GROWTH,
    ),
  ];
}

async function measureOnPostgres(stage: Stage, baseline: Client, plan: Plan): Promise<Figure[]> {
  const small = plan.measuresGrowth
    ? await measureAtSize(stage, baseline, plan, plan.devices / 10)
    : undefined;
  const large = await measureAtSize(stage, baseline, plan, plan.devices);
  const { enrollments, firstReports, rates, views } = large;
  return [
    figure(`baseline requests a second, at ${plan.devices} devices`, rates.baseline),
    atLeast("unchanged check-ins a second", rates.checkIns, 0.8 * rates.baseline),
    atLeast("changed reports a second, each with its check-in", rates.changedReports, 0.25 * rates.baseline),
    atLeast("first reports a second, each with its check-in", firstReports, 0.1 * rates.baseline),
    figure("enrolments a second", enrollments),
    ...viewFigures(views),
    ...(small ? growthFigures(small, large) : []),
    ...(await measureSteadyLoad(stage, plan.steadySeconds, "", true)),
    ...(await measureOverload(stage, plan.uploadsAtOnce)),
    ...(await measureReleases(stage, plan.rounds)),
    ...(await measureExports(stage)),
    ...(await measureOsvImport(stage, plan.osvRecords)),
  ];
}

async function measureEmbedded(stage: Stage, plan: Plan): Promise<Figure[]> {
  const prefix = `embedded database at ${plan.embeddedDevices} devices: `;
  const { firstReports } = await grow(stage, plan.embeddedDevices);
  const { checkIns, changedReports } = await measureRates(stage, undefined, {
    ...plan,
    rounds: 3,
    requestsPerRound: 1000,
  });
  const [slowest] = await timeViews(stage, Math.ceil(plan.viewRepeats / 4));
  return [
    figure(`${prefix}unchanged check-ins a second`, checkIns),
    figure(`${prefix}changed reports a second`, changedReports),
    figure(`${prefix}first reports a second`, firstReports),
    figure(`${prefix}p95 of the slowest view, ${slowest?.view}, ms`, slowest?.p95 ?? Number.NaN),
    ...(await measureSteadyLoad(stage, plan.steadySeconds / 10, prefix, false)),
  ];
}

/** The full form takes about half an hour. `sizes` replaces parts of the plan, to try another fleet. */
export async function measureFleet({
  quick,
  sizes,
}: {
  quick: boolean;
  sizes?: Partial<Plan>;
}): Promise<Figure[]> {
  const plan = { ...(quick ? quickPlan : fullPlan), ...sizes };
  const setting = { shape: { seed: 1, launches: plan.launches, groups }, rules: plan.rules };
  const postgres = await startPostgres({ shared_buffers: "512MB", max_wal_size: "4GB" });
  const figures = await withStage({ ...setting, databaseUrl: postgres.url }, async (stage) => {
    const baseline = await startServer(baselinePath, {
      DATABASE_URL: postgres.url,
      JWT_SECRET: stage.jwtSecret,
    });
    return measureOnPostgres(stage, baseline.client, plan).finally(baseline.stop);
  }).finally(() => postgres.stop());
  if (plan.embeddedDevices === 0) return figures;
  return [...figures, ...(await withStage(setting, (stage) => measureEmbedded(stage, plan)))];
}
