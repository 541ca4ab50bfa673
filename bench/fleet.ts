// One API process, real PostgreSQL and the simulator share this machine, and speak over loopback.
import type { Overview } from "@ambit/schema";
import { startPostgres } from "../scripts/postgres.mjs";
import { type Figure, figure, median } from "./figure.ts";
import {
  measureExports,
  measureOsvImport,
  measurePolicyFile,
  measureReleases,
} from "./fleet/administration.ts";
import { measureTables } from "./fleet/browser.ts";
import { type Client, rateOf } from "./fleet/client.ts";
import { timeViews, type ViewTime } from "./fleet/dashboard.ts";
import { baselinePath, startServer } from "./fleet/processes.ts";
import { Results } from "./fleet/results.ts";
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
  requestsPerRound: 3000,
  viewRepeats: 20,
  browserRepeats: 3,
  steadySeconds: 600,
  uploadsAtOnce: 250,
  osvRecords: 10_000,
  embeddedDevices: 10_000,
};
export type Plan = typeof fullPlan;

/** Leaves out the embedded database, overload and the browser, which take ten seconds each. */
const quickPlan: Plan = {
  devices: 1000,
  measuresGrowth: false,
  launches: 2000,
  rules: 200,
  rounds: 3,
  requestsPerRound: 500,
  viewRepeats: 2,
  browserRepeats: 0,
  steadySeconds: 2,
  uploadsAtOnce: 40,
  osvRecords: 500,
  embeddedDevices: 0,
};

const groups = ["default", ...Array.from({ length: 9 }, (_, index) => `group-${index + 1}`)];
const GROWTH = "growth with ten times the devices";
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
async function measureRates(
  { simulator, download }: Stage,
  baseline: Client | undefined,
  plan: Plan,
): Promise<Rates> {
  const rounds: Rates[] = [];
  for (let round = 0; round <= plan.rounds; round++) {
    const devices = simulator.sample(plan.requestsPerRound, round);
    const changed = simulator.sample(plan.requestsPerRound / 5, round);
    // A read tallies the uploads that wait, which would otherwise slow the baseline.
    await download("/gates");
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
  rates?: Rates;
  views?: ViewTime[];
}

/** Its figures have targets only at the plan's full size. */
async function measureAtSize(
  stage: Stage,
  baseline: Client,
  plan: Plan,
  size: number,
  results: Results,
): Promise<AtSize> {
  function label(figures: Figure[]): Figure[] {
    return size === plan.devices
      ? figures
      : figures.map(({ name, value }) => figure(`at ${size} devices: ${name}`, value));
  }
  const { enrollments, firstReports } = await grow(stage, size, plan.devices / 10);
  const measured: AtSize = {};
  await results.attempt("rates", async () => {
    const rates = await measureRates(stage, baseline, plan);
    measured.rates = rates;
    return label([
      figure("baseline requests a second", rates.baseline),
      atLeast("unchanged check-ins a second", rates.checkIns, 0.8 * rates.baseline),
      atLeast(
        "changed reports a second, each with its check-in",
        rates.changedReports,
        0.25 * rates.baseline,
      ),
      atLeast("first reports a second, each with its check-in", median(firstReports), 0.1 * rates.baseline),
      ...(enrollments.length > 0 ? [figure("enrolments a second", median(enrollments))] : []),
    ]);
  });
  await results.attempt("views", async () => {
    measured.views = await timeViews(stage, plan.viewRepeats);
    return label(viewFigures(measured.views));
  });
  return measured;
}

/** Each against its own baseline, since minutes pass between the two. */
function checkInGrowth(small: Rates, large: Rates): Figure {
  const growth = small.checkIns / small.baseline / (large.checkIns / large.baseline);
  return figure(`${GROWTH}: time per check-in`, growth, MOST_GROWTH);
}

function viewGrowth(small: ViewTime[], large: ViewTime[]): Figure[] {
  const before = new Map(small.map((time) => [time.view, time.median]));
  const views = large
    .map(({ view, median: after }) => ({ view, after, growth: after / (before.get(view) ?? Number.NaN) }))
    .sort((one, other) => other.growth - one.growth);
  return [
    figure(`${GROWTH}: time of the median view`, median(views.map(({ growth }) => growth)), MOST_GROWTH),
    ...views
      .filter(({ growth }, rank) => rank === 0 || growth > MOST_GROWTH)
      .map(({ view, after, growth }) =>
        figure(`${GROWTH}: time of ${view}, now ${Math.round(after)} ms`, growth, MOST_GROWTH),
      ),
  ];
}

async function measureOnPostgres(
  stage: Stage,
  baseline: Client,
  plan: Plan,
  results: Results,
): Promise<void> {
  const small = plan.measuresGrowth
    ? await measureAtSize(stage, baseline, plan, plan.devices / 10, results)
    : {};
  const large = await measureAtSize(stage, baseline, plan, plan.devices, results);
  if (small.rates && large.rates) results.add([checkInGrowth(small.rates, large.rates)]);
  if (small.views && large.views) results.add(viewGrowth(small.views, large.views));
  await results.attempt("steady load", () => measureSteadyLoad(stage, plan.steadySeconds, "", true));
  await results.attempt("overload", () => measureOverload(stage, plan.uploadsAtOnce));
  if (plan.browserRepeats > 0)
    await results.attempt("tables", () => measureTables(stage, plan.browserRepeats));
  await results.attempt("releases", () => measureReleases(stage, plan.rounds));
  await results.attempt("the policy file", () => measurePolicyFile(stage, plan.rounds));
  await results.attempt("exports", () => measureExports(stage));
  await results.attempt("the OSV import", () => measureOsvImport(stage, plan.osvRecords));
}

async function measureEmbedded(stage: Stage, plan: Plan, results: Results): Promise<Figure[]> {
  const prefix = `embedded database at ${plan.embeddedDevices} devices: `;
  const { firstReports } = await grow(stage, plan.embeddedDevices);
  results.add([figure(`${prefix}first reports a second`, median(firstReports))]);
  const { checkIns, changedReports } = await measureRates(stage, undefined, {
    ...plan,
    rounds: 3,
    requestsPerRound: plan.requestsPerRound / 5,
  });
  results.add([
    figure(`${prefix}unchanged check-ins a second`, checkIns),
    figure(`${prefix}changed reports a second`, changedReports),
  ]);
  const [slowest] = await timeViews(stage, Math.ceil(plan.viewRepeats / 4));
  results.add([figure(`${prefix}p95 of the slowest view, ${slowest?.view}, ms`, slowest?.p95 ?? Number.NaN)]);
  return measureSteadyLoad(stage, plan.steadySeconds / 20, prefix, false);
}

/** The full form takes about twenty minutes. `sizes` replaces parts of the plan, to try another fleet. */
export async function measureFleet({
  quick,
  sizes,
}: {
  quick: boolean;
  sizes?: Partial<Plan>;
}): Promise<Figure[]> {
  const plan = { ...(quick ? quickPlan : fullPlan), ...sizes };
  const setting = { shape: { seed: 1, launches: plan.launches, groups }, rules: plan.rules };
  const results = new Results();
  const postgres = await startPostgres({ shared_buffers: "1GB", max_wal_size: "4GB" });
  await results.attempt("the fleet", async () => {
    await withStage({ ...setting, databaseUrl: postgres.url }, async (stage) => {
      const baseline = await startServer(baselinePath, {
        DATABASE_URL: postgres.url,
        JWT_SECRET: stage.jwtSecret,
      });
      await measureOnPostgres(stage, baseline.client, plan, results).finally(baseline.stop);
    });
    return [];
  });
  await postgres.stop();
  if (plan.embeddedDevices > 0) {
    await results.attempt("the embedded database", () =>
      withStage(setting, (stage) => measureEmbedded(stage, plan, results)),
    );
  }
  return results.figures;
}
