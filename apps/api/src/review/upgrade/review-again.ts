// Each version of Ambit may see more in a launch than the last did. So after an upgrade, a job works out again what is
// stored about every launch, a part at a time and while the service runs.

import { isDeepStrictEqual } from "node:util";
import { eq, gt, sql } from "drizzle-orm";
import packageJson from "../../../package.json" with { type: "json" };
import { devices } from "../../fleet/devices/tables.ts";
import { readingOf } from "../../fleet/inventory/account-rows.ts";
import { COUNTING_LOCK, recordChange } from "../../fleet/inventory/changes.ts";
import { launches } from "../../fleet/inventory/tables.ts";
import { lockDevices } from "../../fleet/membership/changes.ts";
import { type Database, lockUntilCommit } from "../../platform/database/database.ts";
import { isAmong, selectGiven, valuesOf } from "../../platform/database/many-rows.ts";
import { upsertRow } from "../../platform/database/one-row.ts";
import { instance } from "../../platform/database/tables.ts";
import { giveWay } from "../../platform/give-way.ts";
import { chunksOf } from "../../platform/group-by.ts";
import { refreshRuleKeys } from "../assessment/rule-changes.ts";
import { unlessItFails } from "../assessment/unless-it-fails.ts";
import { reviewLaunches } from "../counts/launches.ts";
import { launchCounts } from "../counts/tables.ts";

const LAUNCHES_AT_ONCE = 10_000;
/** Their check-ins wait while these are written. */
const DEVICES_AT_ONCE = 500;

/** In `instance`. Its value is the id of the last launch that has been reviewed, and at the end `FINISHED`. */
const PROGRESS = `launches reviewed by ${packageJson.version}`;
const FINISHED = "all";

/** Gives the id of the last one, unless none follows it. */
async function reviewNext(transaction: Database, after: string | undefined): Promise<string | undefined> {
  await lockUntilCommit(transaction, COUNTING_LOCK);
  if (after === undefined) await refreshRuleKeys(transaction);
  const rows = await transaction
    .select()
    .from(launches)
    .where(after === undefined ? undefined : gt(launches.id, after))
    .orderBy(launches.id)
    .limit(LAUNCHES_AT_ONCE);
  const changed: typeof rows = [];
  const serversToAssess = new Set<string>();
  for (const row of rows) {
    await giveWay();
    const now = { ...row, ...unlessItFails(() => readingOf(row.launch), row) };
    if (!isDeepStrictEqual(now, row)) changed.push(now);
    if (!isDeepStrictEqual(now.lookUpKeys, row.lookUpKeys)) serversToAssess.add(row.serverId);
  }
  await transaction.execute(sql`
    update ${launches} set look_up_keys = "lookUpKeys", family_id = "familyId"
    from (${selectGiven(launches, ["id", "lookUpKeys", "familyId"], changed)}) as given where launches.id = given.id`);
  if (serversToAssess.size > 0)
    await recordChange(transaction, { serversToAssess: [...serversToAssess] }, { isDecision: false });
  const ids = rows.map(({ id }) => id);
  await reviewLaunches(transaction, isAmong(launchCounts.launchId, ids));
  return ids[LAUNCHES_AT_ONCE - 1];
}

/** Another job then finds which of them still load a denied server. */
async function haveDevicesJudgedAgain(db: Database): Promise<void> {
  for (const some of chunksOf(await valuesOf(db, devices.id), DEVICES_AT_ONCE)) {
    await db.transaction(async (transaction) => {
      await lockDevices(transaction, isAmong(devices.id, some));
      await transaction.update(devices).set({ judgedOn: null }).where(isAmong(devices.id, some));
    });
  }
}

/** Does the next part, if any is left. One that is interrupted is done again. */
export async function reviewAgain(db: Database): Promise<void> {
  const [progress] = await db.select().from(instance).where(eq(instance.key, PROGRESS));
  if (progress?.value === FINISHED) return;
  const last = await db.transaction((transaction) => reviewNext(transaction, progress?.value));
  if (last === undefined) await haveDevicesJudgedAgain(db);
  await upsertRow(db, instance, instance.key, { key: PROGRESS, value: last ?? FINISHED });
}
