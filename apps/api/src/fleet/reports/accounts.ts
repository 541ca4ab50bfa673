import type { AccountReport, Platform } from "@ambit/schema";
import { and, isNull, sql } from "drizzle-orm";
import { deviceRefusal } from "../../access/auth/access.ts";
import { contentId } from "../../platform/database/content-id.ts";
import { type Database, idsOf, only, rowsOf } from "../../platform/database/database.ts";
import { columnList, isAmong, selectGiven } from "../../platform/database/many-rows.ts";
import { isCounted, isEnrolled } from "../devices/status.ts";
import { devices } from "../devices/tables.ts";
import { limitHistory } from "../history/retention.ts";
import { type AccountRows, type AccountState, NO_ROWS, rowsOfAccount } from "../inventory/account-rows.ts";
import { recordChange, shareUploadLock } from "../inventory/changes.ts";
import { accounts } from "../inventory/tables.ts";
import { writeRows } from "../inventory/write-rows.ts";

/** A device whose row this transaction has locked, which keeps its other uploads and any move waiting. */
export interface LockedDevice {
  id: string;
  platform: Platform;
  group: string;
  isRetired: boolean;
  ownerId: number | null;
  /** By name, without those that have gone. */
  accounts: Map<string, AccountState & { hash: string | null }>;
}

/** Gives each upload its device. They are locked in one order, so that two writers cannot deadlock. */
export async function lockForUploads<Upload extends { id: string }>(
  transaction: Database,
  uploads: Upload[],
): Promise<(Upload & { device: LockedDevice })[]> {
  const ids = idsOf(uploads);
  const { id, platform, groupName: group, ownerId } = devices;
  const { deviceId, hash, report, usedNames } = accounts;
  await shareUploadLock(transaction);
  const locked = await transaction
    .select({ id, platform, group, ownerId, isRetired: sql<boolean>`not ${isCounted}` })
    .from(devices)
    .where(and(isAmong(id, ids), isEnrolled))
    .orderBy(id)
    .for("no key update");
  const stored = await transaction
    .select({ deviceId, hash, report, usedNames })
    .from(accounts)
    .where(and(isAmong(deviceId, ids), isNull(accounts.endedAt)));
  return uploads.map((upload) => {
    const device = locked.find((row) => row.id === upload.id);
    if (!device) throw deviceRefusal();
    const own = stored.filter((account) => account.deviceId === device.id);
    return { ...upload, device: { ...device, accounts: new Map(own.map((row) => [row.report.name, row])) } };
  });
}

export function hashOfAccount({ report, usedNames }: AccountState): string {
  return contentId(JSON.stringify([report, usedNames]));
}

type AccountChange = typeof accounts.$inferInsert & { rows: AccountRows };

/** All that is left of an account that has gone. */
const GONE = { report: {} as AccountReport, usedNames: null, hash: "", countedIn: null, ...NO_ROWS.totals };

function* changesTo(device: LockedDevice, next: AccountState[]): Generator<AccountChange> {
  const own = { deviceId: device.id, personId: device.ownerId ?? undefined };
  for (const state of next) {
    const [{ name }, hash] = [state.report, hashOfAccount(state)];
    if (device.accounts.get(name)?.hash === hash) continue;
    const rows = rowsOfAccount(state, device.platform);
    yield {
      ...own,
      name,
      ...state,
      hash,
      countedIn: device.isRetired ? null : device.group,
      ...rows.totals,
      rows,
    };
  }
  const kept = new Set(next.map(({ report }) => report.name));
  for (const name of device.accounts.keys())
    if (!kept.has(name)) yield { ...own, name, ...GONE, rows: NO_ROWS };
}

/** Gives each device exactly these accounts, writing only those that changed. */
export async function replaceAccounts(
  transaction: Database,
  uploads: { device: LockedDevice; next: AccountState[] }[],
): Promise<void> {
  const changes = uploads.flatMap(({ device, next }) => [...changesTo(device, next)]);
  if (changes.length === 0) return;
  const fields = ["report", "usedNames", "hash", "countedIn", "serverCount", "installationCount"] as const;
  const values = sql.raw(fields.map((field) => `given."${field}"`).join());
  const given = changes.map(({ rows: _rows, ...account }) => account);
  // Not an upsert, which would use up two ids each time. The clock is read once, after the lock: a row then begins just
  // as the one that it replaces ends.
  const saved = await rowsOf<{ id: number; key: string; now: string }>(
    transaction,
    sql`
      with given as (${selectGiven(accounts, ["deviceId", "name", "personId", ...fields], given)}),
      updated as (
        update ${accounts} set (${columnList(fields)}, ended_at) = (${values}, case when given.hash = ${GONE.hash} then now() end)
        from given where (device_id, accounts.name) = ("deviceId", given.name) returning id, device_id, accounts.name
      ), inserted as (
        insert into ${accounts} (device_id, name, person_id, ${columnList(fields)})
        select "deviceId", name, coalesce("personId", nextval('accounts_person_id_seq')), ${values} from given
        where ("deviceId", name) not in (select device_id, name from updated) returning id, device_id, name
      )
      select id, device_id || name as key, (select clock_timestamp()::text) as now
      from (select * from updated union all select * from inserted) as saved`,
  );
  const byKey = new Map(changes.map(({ deviceId, name, rows }) => [deviceId + name, rows]));
  const byAccount = new Map(saved.map(({ id, key }) => [id, byKey.get(key) as AccountRows]));
  const changed = await writeRows(transaction, byAccount, sql`${only(saved).now}::text::timestamptz`);
  await recordChange(transaction, changed, { isDecision: false });
  const withPast = uploads.flatMap(({ device }) => (device.accounts.size > 0 ? device.id : []));
  if (withPast.length > 0) await limitHistory(transaction, withPast);
}
