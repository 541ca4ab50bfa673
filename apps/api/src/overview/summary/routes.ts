import type { TrendPoint } from "@ambit/schema";
import { and, gt, lt, sql } from "drizzle-orm";
import { readSettings } from "../../access/settings/queries.ts";
import { countDevicesByStatus } from "../../fleet/devices/counts.ts";
import type { Database } from "../../platform/database/database.ts";
import { upsertRow } from "../../platform/database/one-row.ts";
import type { Api } from "../../platform/service/api.ts";
import type { Context } from "../../platform/service/context.ts";
import { MINUTE_MS } from "../../platform/time.ts";
import { releases } from "../../releases/stored/tables.ts";
import { afterCatchingUp, catchUp } from "../../review/counts/catch-up.ts";
import { readFigures, todaysPoint } from "./figures.ts";
import { nextSteps, readCandidates } from "./next-steps.ts";
import { trend } from "./tables.ts";

const OVERVIEW_DAYS = 30;

async function readTrend(db: Database, today: TrendPoint, days: number): Promise<TrendPoint[]> {
  const rows = await db
    .select()
    .from(trend)
    .where(and(gt(trend.day, sql`${today.day}::date - ${days}::int`), lt(trend.day, today.day)))
    .orderBy(trend.day);
  return [...rows.map(({ point }) => point), today];
}

/** Each run overwrites the day's row, so the last one of a day stays. */
async function recordTrend(db: Database): Promise<void> {
  await catchUp(db);
  const point = todaysPoint(await readFigures(db));
  if (point.people > 0) await upsertRow(db, trend, trend.day, { day: point.day, point });
  const { historyDays } = await readSettings(db);
  await db.delete(trend).where(lt(trend.day, sql`current_date - ${historyDays}::int`));
}

export function overviewFeature(plain: Api, { db }: Context): void {
  const api = afterCatchingUp(plain, db);
  api.route("GET /overview", async () => {
    const [figures, candidates, devices, anyRelease] = await Promise.all([
      readFigures(db),
      readCandidates(db),
      countDevicesByStatus(db),
      db.select({ number: releases.number }).from(releases).limit(1),
    ]);
    return {
      ...figures,
      devices,
      trend: await readTrend(db, todaysPoint(figures), OVERVIEW_DAYS),
      nextSteps: nextSteps(candidates, figures, devices, anyRelease.length > 0),
    };
  });

  api.list("GET /trend", async ({ query }) => readTrend(db, todaysPoint(await readFigures(db)), query.days));

  api.job("record trend", 10 * MINUTE_MS, () => recordTrend(db));
}
