import { type Activity, guardEventSchema, type Page, type Parsed } from "@ambit/schema";
import { and, count, eq, gte, lt, lte, type SQL, sql, sum } from "drizzle-orm";
import { readSettings } from "../../access/settings/queries.ts";
import { anyHolds, type Database, only, rowsOf } from "../../platform/database/database.ts";
import { descending, readPage } from "../../platform/paging.ts";
import type { Api } from "../../platform/service/api.ts";
import type { Context } from "../../platform/service/context.ts";
import { datesAsText, daysAgo, HOUR_MS } from "../../platform/time.ts";
import { devices } from "../devices/tables.ts";
import { guardEvents, guardLosses } from "./tables.ts";

const SUMMARY_DAYS = 7;
const ROWS_PER_DELETE = 10_000;

type Window = Parsed<"GET /guard/activity/summary", "query">;

function within(
  table: typeof guardEvents | typeof guardLosses,
  { deviceId, since, until }: Window,
): SQL | undefined {
  return and(
    deviceId ? eq(table.deviceId, deviceId) : undefined,
    since ? gte(table.at, new Date(since)) : undefined,
    until ? lte(table.at, new Date(until)) : undefined,
  );
}

async function listActivity(
  db: Database,
  query: Parsed<"GET /guard/activity", "query">,
): Promise<Page<Activity>> {
  const { at, deviceId, id, server, tool, rule, account } = guardEvents;
  const exactly = (["decision", "stage", "server", "tool", "account", "session"] as const).map((field) =>
    query[field] ? eq(guardEvents[field], query[field]) : undefined,
  );
  const matching = and(
    within(guardEvents, query),
    ...exactly,
    anyHolds([server, tool, rule, account], query.q),
  );
  const page = await readPage(query, descending(at, deviceId, id), matching, (position) =>
    db
      .select({ event: guardEvents, hostname: devices.hostname, position })
      .from(guardEvents)
      .innerJoin(devices, eq(devices.id, deviceId)),
  );
  const items = page.items.map(({ event, hostname }) => ({
    ...datesAsText(event),
    hostname,
    tool: event.tool ?? undefined,
    rule: event.rule ?? undefined,
    access: event.access ?? undefined,
    serverKey: event.serverKey ?? undefined,
  }));
  return { ...page, items };
}

async function summarizeActivity(
  db: Database,
  query: Window,
): Promise<Parsed<"GET /guard/activity/summary", "response">> {
  const window = { since: daysAgo(SUMMARY_DAYS).toISOString(), ...query };
  const rows = await db
    .select({ decision: guardEvents.decision, count: count() })
    .from(guardEvents)
    .where(within(guardEvents, window))
    .groupBy(guardEvents.decision);
  const losses = await db
    .select({ lost: sum(guardLosses.count) })
    .from(guardLosses)
    .where(within(guardLosses, window));
  const decisions = guardEventSchema.shape.decision.options.map((decision) => [
    decision,
    rows.find((row) => row.decision === decision)?.count ?? 0,
  ]);
  return { decisions: Object.fromEntries(decisions), lost: Number(only(losses).lost) };
}

async function forgetOldActivity(db: Database): Promise<void> {
  const oldest = daysAgo((await readSettings(db)).activityDays);
  await db.delete(guardLosses).where(lt(guardLosses.at, oldest));
  // In batches, so that the embedded database's one connection is never held for long.
  const deleteSome = sql`delete from ${guardEvents} where ctid = any(array(
    select ctid from ${guardEvents} where ${lt(guardEvents.at, oldest)} limit ${ROWS_PER_DELETE})) returning 1`;
  while ((await rowsOf(db, deleteSome)).length === ROWS_PER_DELETE);
}

export function activityFeature(api: Api, { db }: Context): void {
  api.list("GET /guard/activity", ({ query }) => listActivity(db, query));
  api.route("GET /guard/activity/summary", ({ query }) => summarizeActivity(db, query));
  api.job("activity-retention", HOUR_MS, () => forgetOldActivity(db));
}
