import type { Page, Release } from "@ambit/schema";
import { type Figure, figure, median } from "../figure.ts";
import { millisecondsOf, percentile } from "./client.ts";
import type { Stage } from "./stage.ts";

type Listing = Page<{ id: string; launches?: { id: string }[] }>;

const MOST_MS = 100;
const DEEP_ROWS = 10_000;
const deepLists = ["/servers", "/findings", "/devices", "/accounts"];

/** The cursor of a page far into a list of about this many rows. */
async function deepCursor({ admin }: Stage, path: string, rows: number): Promise<string> {
  let cursor = "";
  for (let passed = 0; passed < Math.min(rows / 2, DEEP_ROWS); passed += 500) {
    const { nextCursor } = await admin<Listing>("GET", `${path}?limit=500&cursor=${cursor}`);
    if (!nextCursor) break;
    cursor = nextCursor;
  }
  return cursor;
}

/** Every view of the dashboard that grows with the fleet, by name: with common and rare values, first pages and deep. */
export async function dashboardViews(stage: Stage): Promise<Map<string, string>> {
  const { admin, simulator } = stage;
  async function firstId(path: string): Promise<string | undefined> {
    return (await admin<Listing>("GET", path)).items[0]?.id;
  }
  const [server, rareServer] = [await firstId("/servers"), await firstId("/servers?sort=newest")];
  const [finding, rareFinding] = [await firstId("/findings"), await firstId("/findings?sort=newest")];
  const { key, launches } = await admin<{ key: string; launches: { id: string }[] }>(
    "GET",
    `/servers/${server}`,
  );
  const deniedServer = (await firstId("/servers?review=denied")) ?? rareServer;
  const [release] = (await admin<Page<Release>>("GET", "/releases")).items;
  const device = simulator.enrolled[0];
  const ids = {
    server,
    key: encodeURIComponent(key),
    rareServer,
    deniedServer,
    release: release?.number.toString(),
    finding,
    rareFinding,
    launch: launches[0]?.id,
    device: device?.id,
    hostname: device?.hostname,
  };
  const cursors = new Map<string, string>();
  for (const list of deepLists)
    cursors.set(
      `${list}?cursor=(deep)`,
      `${list}?cursor=${await deepCursor(stage, list, simulator.devices.length)}`,
    );

  const views = `
    /overview /gates /readiness /trend /capabilities /skills /advisories /usage/servers /rules /groups /rollout /rollout/devices?state=shadowed /audit-events
    /servers /servers?review=pending /servers?sort=severity /servers?sort=name /servers?sort=newest /servers?q=billing /servers?group=group-3
    /servers?client=cursor /servers?code=inline-secret /servers/(server) /servers/(rareServer) /history?server=(key)
    /findings /findings?sort=severity /findings?sort=newest /findings?q=token /findings?group=group-3 /findings/(finding)
    /devices /devices?sort=newest /devices?sort=longest-unseen /devices?status=stale /devices?q=(hostname) /devices?group=group-3&platform=linux
    /devices?server=(server) /devices?finding=(rareFinding) /devices/(device)
    /accounts?server=(server) /accounts?server=(rareServer) /accounts?launch=(launch) /accounts?finding=(finding) /accounts?q=(hostname)
    /accounts?client=codex&gate=network&gateState=closed /accounts?exposed=true&group=group-3
    /search?q=issues /search?q=(hostname) /search?q=nothing-has-this
    /catalogue /people /requests /releases /releases/(release) /releases/unlisted /groups/default/files /rule-proposals?servers=(server)
    /servers/(server)/exposure /servers/(deniedServer)/exposure /incident?server=(key) /incident/timeline?server=(key)`;
  const paths = views
    .trim()
    .split(/\s+/)
    .map((view): [string, string] => [
      view,
      view.replace(/\((\w+)\)/, (_, name: keyof typeof ids) => ids[name] ?? ""),
    ]);
  return new Map([...paths, ...cursors]);
}

/** The three slowest views, and any other that misses the target. */
export async function measureViews(stage: Stage, repeats: number): Promise<Figure[]> {
  const times: { view: string; p95: number }[] = [];
  for (const [view, path] of await dashboardViews(stage)) {
    const samples: number[] = [];
    for (let repeat = 0; repeat < repeats; repeat++)
      samples.push(await millisecondsOf(() => stage.download(path)));
    times.push({ view, p95: percentile(samples, 0.95) });
  }
  return [
    figure(
      `p95 of the median one of ${times.length} dashboard views, ms`,
      median(times.map(({ p95 }) => p95)),
    ),
    ...times
      .sort((one, other) => other.p95 - one.p95)
      .filter(({ p95 }, rank) => rank < 3 || p95 > MOST_MS)
      .map(({ view, p95 }) => figure(`p95 of ${view}, ms`, p95, MOST_MS)),
  ];
}
