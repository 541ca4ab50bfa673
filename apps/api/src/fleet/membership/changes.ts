import { and, eq, isNull, ne, type SQL, sql } from "drizzle-orm";
import type { Edit } from "../../access/audit/record.ts";
import { readSettings } from "../../access/settings/queries.ts";
import { type Database, idsOf, lockUntilCommit } from "../../platform/database/database.ts";
import { isAmong } from "../../platform/database/many-rows.ts";
import { found } from "../../platform/errors.ts";
import { chooseGroups, readGroupNames } from "../../policy/groups/queries.ts";
import { countedGroup, isCounted, isEnrolled, isSilentFor } from "../devices/status.ts";
import { devices } from "../devices/tables.ts";
import { COUNTING_LOCK, recordAccountsChanged } from "../inventory/changes.ts";
import { accounts, toolUsage } from "../inventory/tables.ts";

const RETIRED_AT_ONCE = 1000;

/** In one order, so that two bulk changes cannot deadlock. */
export async function lockDevices(
  transaction: Database,
  which: SQL | undefined,
  limit = Number.MAX_SAFE_INTEGER,
): Promise<string[]> {
  const rows = await transaction
    .select({ id: devices.id })
    .from(devices)
    .where(which)
    .orderBy(devices.id)
    .limit(limit)
    .for("no key update");
  return idsOf(rows);
}

/** Has the accounts of these devices counted where their devices now are. Call it after changing the devices. */
export async function placeAccounts(
  transaction: Database,
  deviceIds: string[],
  origin: { isDecision: boolean },
): Promise<void> {
  const placed = await transaction
    .update(accounts)
    .set({ countedIn: countedGroup })
    .from(devices)
    .where(and(eq(devices.id, accounts.deviceId), isAmong(devices.id, deviceIds), isNull(accounts.endedAt)))
    .returning({ id: accounts.id });
  await recordAccountsChanged(transaction, placed, origin);
}

/** A device refuses a release that is dated before the one that it holds, even if that date came from a wrong clock. */
const afterHeldRelease = sql`greatest(
  clock_timestamp(),
  greatest(devices.group_changed_at, (select released_at from groups where name = devices.group_name)) + interval '1 millisecond'
)`;

/** Gives how many were not in the group already. */
export async function moveDevices({ tx, audit }: Edit, ids: string[], group: string): Promise<number> {
  chooseGroups(await readGroupNames(tx), [group]);
  const moving = await lockDevices(tx, and(isAmong(devices.id, ids), ne(devices.groupName, group)));
  if (moving.length === 0) return 0;
  await tx
    .update(devices)
    .set({ groupName: group, groupChangedAt: afterHeldRelease })
    .where(isAmong(devices.id, moving));
  await placeAccounts(tx, moving, { isDecision: true });
  audit("device.moved", group, { ids: moving });
  return moving.length;
}

/** Its installations and occurrences stay as they are, since nobody knows whether they were removed. */
export async function revokeDevice({ tx, audit }: Edit, id: string): Promise<void> {
  const revoked = await tx
    .update(devices)
    .set({ revokedAt: sql`now()` })
    .where(and(eq(devices.id, id), isEnrolled))
    .returning({ id: devices.id });
  if (revoked.length === 0) return;
  await placeAccounts(tx, [id], { isDecision: true });
  await tx.delete(toolUsage).where(eq(toolUsage.deviceId, id));
  audit("device.revoked", id);
}

/** Without its hash, a device that checks in again is asked for a report, which brings it back. */
export async function retireSilentDevices(db: Database): Promise<void> {
  const { retireDays } = await readSettings(db);
  async function retireSome(transaction: Database): Promise<number> {
    const ids = await lockDevices(transaction, and(isCounted, isSilentFor(retireDays)), RETIRED_AT_ONCE);
    await transaction
      .update(devices)
      .set({ retiredAt: sql`now()`, reportHash: null })
      .where(isAmong(devices.id, ids));
    await placeAccounts(transaction, ids, { isDecision: false });
    return ids.length;
  }
  while ((await db.transaction(retireSome)) === RETIRED_AT_ONCE);
}

/** Its history goes with it. The next count erases the launches, findings and skills that only this device had. */
export async function deleteDevice({ tx, audit }: Edit, id: string): Promise<void> {
  await lockUntilCommit(tx, COUNTING_LOCK);
  found(await lockDevices(tx, eq(devices.id, id)), "device");
  const own = await tx.select({ id: accounts.id }).from(accounts).where(eq(accounts.deviceId, id));
  await recordAccountsChanged(tx, own, { isDecision: true, isDeletion: true });
  await tx.delete(devices).where(eq(devices.id, id));
  audit("device.deleted", id);
}
