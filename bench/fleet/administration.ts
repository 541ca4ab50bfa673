import { setTimeout } from "node:timers/promises";
import type { GroupSettings, Page, Rule, Server, ServerDetail } from "@ambit/schema";
import { type Figure, figure, median } from "../figure.ts";
import { millisecondsOf } from "./client.ts";
import type { EnrolledDevice } from "./simulator.ts";
import type { Stage } from "./stage.ts";
import { runSteadyLoad } from "./steady-load.ts";
import { serverRulesOf } from "./synthetic-fleet.ts";

const POLL_MS = 25;
const GIVE_UP_MS = 600_000;

async function peopleOfCommonestServer({ admin }: Stage): Promise<number> {
  return (await admin<Page<Server>>("GET", "/servers?limit=1")).items[0]?.people ?? 0;
}

/** Until the list of servers counts everyone whom the simulator has. Nobody is without the commonest server. */
export async function countsCatchUp(stage: Stage): Promise<void> {
  const giveUpAt = performance.now() + GIVE_UP_MS;
  for (let waitMs = POLL_MS; ; waitMs *= 1.1) {
    const [counted, expected] = [await peopleOfCommonestServer(stage), stage.simulator.devices.length];
    if (counted === expected) return;
    if (performance.now() > giveUpAt) throw new Error(`The service counts ${counted} of ${expected} people.`);
    await setTimeout(Math.min(waitMs, 1000));
  }
}

/** From a device's first sync until it is counted. */
export async function measureUploadShowing(stage: Stage, repeats: number): Promise<Figure[]> {
  await countsCatchUp(stage);
  const times: number[] = [];
  for (let repeat = 0; repeat < repeats; repeat++) {
    const [device] = await stage.simulator.enroll(1);
    times.push(
      await millisecondsOf(() =>
        stage.simulator.sync(device as EnrolledDevice).then(() => countsCatchUp(stage)),
      ),
    );
  }
  return [figure("an upload shows in the counts, at worst, ms", Math.max(...times), 2000)];
}

function preview({ admin }: Stage): Promise<number> {
  return millisecondsOf(() => admin("POST", "/releases/preview", { change: { kind: "publish" } }));
}

export type RuleKind = "exact" | "server";

/** An admin works down the review queue: denies a server or its commonest launch, looks, previews and publishes. */
export async function measureDecisions(stage: Stage, repeats: number, kind: RuleKind): Promise<Figure[]> {
  const { admin } = stage;
  const [decisions, nextPages, previews]: [number[], number[], number[]] = [[], [], []];
  let unseen = 0;
  const queue = await admin<Page<Server>>("GET", `/servers?review=pending&kind=npm&limit=${repeats}`);
  for (const { id, key, launch, unreviewedLaunches } of queue.items) {
    const matcher = kind === "exact" ? { serverCommand: launch.command } : { server: key };
    const rule = { action: "deny", ...matcher, reason: "Not needed" };
    decisions.push(await millisecondsOf(() => admin("POST", "/rules", rule)));
    const nextPage = admin<ServerDetail>("GET", `/servers/${id}`);
    nextPages.push(await millisecondsOf(() => nextPage));
    if ((await nextPage).unreviewedLaunches >= unreviewedLaunches) unseen++;
    previews.push(await preview(stage));
    await admin("POST", "/releases", { confirm: true });
  }
  return [
    figure("saving a decision, ms", median(decisions)),
    figure(`of ${decisions.length} decisions, those that the next page did not show`, unseen, 0),
    figure("that next page, ms", median(nextPages)),
    figure("that next page, at worst, ms", Math.max(...nextPages)),
    figure("preview of one rule, ms", median(previews), 1000),
    figure("preview of one rule, at worst, ms", Math.max(...previews)),
  ];
}

type Settings = Pick<GroupSettings, "mode"> & Partial<GroupSettings>;

async function setInEveryGroup({ admin, simulator }: Stage, settings: Settings): Promise<void> {
  for (const group of simulator.shape.groups) await admin("PATCH", `/groups/${group}`, settings);
}

/** Publishes the draft, with these settings in every group. */
export async function release(stage: Stage, settings: Settings): Promise<Figure[]> {
  await setInEveryGroup(stage, settings);
  const took = await millisecondsOf(() => stage.admin("POST", "/releases", { confirm: true }));
  return [figure(`publishing in ${settings.mode} mode, s`, took / 1000)];
}

/** Releases so many server rules in place of all the rules there are. */
export async function changeToServerRules(stage: Stage, count: number): Promise<Figure[]> {
  const { admin, simulator } = stage;
  const ids: string[] = [];
  for (let cursor: string | null = ""; cursor !== null; ) {
    const page: Page<Rule> = await admin("GET", `/rules?limit=500&cursor=${cursor}`);
    ids.push(...page.items.map(({ id }) => id));
    cursor = page.nextCursor;
  }
  await admin("POST", "/rules/bulk-delete", { ids });
  await admin("POST", "/rules/bulk", { rules: serverRulesOf(simulator.shape, count) });
  const reviewMs = await millisecondsOf(() => countsCatchUp(stage));
  return [
    figure(`reviewing the fleet under ${count} new rules, s`, reviewMs / 1000),
    ...(await release(stage, { mode: "monitor" })),
  ];
}

/** The largest change there is, while the fleet checks in. */
export async function measureAllowlistPreview(stage: Stage, fleetSize: number): Promise<Figure[]> {
  await setInEveryGroup(stage, { mode: "allowlist" });
  const until = preview(stage);
  const { failures, p99 } = await runSteadyLoad(stage, { fleetSize, views: [], until });
  return [
    figure("preview of the whole fleet going to allowlist, ms", await until, 15_000),
    figure("p99 of check-ins during that preview, ms", p99, 100),
    figure("failures during that preview", failures, 0),
  ];
}
