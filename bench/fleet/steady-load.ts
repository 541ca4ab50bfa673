import { setTimeout } from "node:timers/promises";
import { millisecondsOf, percentile } from "./client.ts";
import { dashboardViews } from "./dashboard.ts";
import type { SimulatedDevice } from "./simulator.ts";
import type { Stage } from "./stage.ts";

const INTERVAL_SECONDS = 300;
const CHANGED_ONE_IN = 50;
const TICK_MS = 5;
const CLICK_EVERY_MS = 1000;
/** Past this the service is not keeping up, and more would only fill memory. */
const MOST_IN_FLIGHT = 2000;

interface SteadyLoad {
  /** Requests that failed or were told to come back. */
  failures: number;
  /** From when a device was due, so that a stall counts for every device that it kept waiting. */
  p99: number;
  peakMegabytes: number;
}

/** Every device on a five-minute schedule with 2% changed, while an admin opens a view each second. */
export async function runSteadyLoad(stage: Stage, seconds: number): Promise<SteadyLoad> {
  const { simulator, service } = stage;
  const paths = [...(await dashboardViews(stage)).values()];
  const gapMs = (INTERVAL_SECONDS * 1000) / simulator.devices.length;
  const latencies: number[] = [];
  const inFlight = new Set<Promise<unknown>>();
  const deferredBefore = service.client.deferred;
  const stopWatching = service.watchMemory();
  let failures = 0;
  const start = performance.now();
  const end = start + seconds * 1000;

  async function browse(): Promise<void> {
    for (let click = 0; performance.now() < end; click++) {
      const took = await millisecondsOf(() =>
        stage.download(paths[click % paths.length] ?? "").catch(() => failures++),
      );
      latencies.push(took);
      await setTimeout(Math.max(0, CLICK_EVERY_MS - took));
    }
  }

  function sync(turn: number, dueAt: number): void {
    const device = simulator.devices[turn % simulator.devices.length] as SimulatedDevice;
    if (turn % CHANGED_ONE_IN === 0) simulator.change(device);
    const request = simulator
      .sync(device)
      .then(
        () => latencies.push(performance.now() - dueAt),
        () => failures++,
      )
      .finally(() => inFlight.delete(request));
    inFlight.add(request);
  }

  const browsing = browse();
  for (let turn = 0; performance.now() < end; await setTimeout(TICK_MS)) {
    for (; start + turn * gapMs <= performance.now(); turn++) {
      if (inFlight.size < MOST_IN_FLIGHT) sync(turn, start + turn * gapMs);
      else failures++;
    }
  }
  await Promise.all([browsing, ...inFlight]);
  return {
    failures: failures + service.client.deferred - deferredBefore,
    p99: percentile(latencies, 0.99),
    peakMegabytes: stopWatching(),
  };
}
