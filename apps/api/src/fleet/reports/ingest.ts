import { isPartlyRead } from "@ambit/findings/readiness";
import { redactReport, redactText } from "@ambit/launch/redaction";
import { withholdValues } from "@ambit/launch/withholding";
import type { AccountReport, Report } from "@ambit/schema";
import { limits } from "@ambit/schema";
import { eq, sql } from "drizzle-orm";
import { Batches } from "../../platform/database/batches.ts";
import { cleanText } from "../../platform/database/clean-text.ts";
import type { Database } from "../../platform/database/database.ts";
import { selectGiven } from "../../platform/database/many-rows.ts";
import { invalid } from "../../platform/errors.ts";
import { devices } from "../devices/tables.ts";
import type { AccountState } from "../inventory/account-rows.ts";
import { placeAccounts } from "../membership/changes.ts";
import type { LockedDevice } from "./accounts.ts";
import { lockForUploads, replaceAccounts } from "./accounts.ts";
import { carryOver, hasGaps } from "./carry-over.ts";

const MOST_PER_BATCH = 16;

function byteLength(states: AccountState[]): number {
  return Buffer.byteLength(JSON.stringify(states.map(({ report }) => report)));
}

/** The reported accounts, with what the scan could not confirm. That is left out if it would outgrow a report's limit. */
function withUnconfirmed(reported: AccountReport[], stored: LockedDevice["accounts"]): AccountState[] {
  const asSent = reported.map((report) => ({
    report,
    usedNames: stored.get(report.name)?.usedNames ?? null,
  }));
  if (!reported.some(hasGaps)) return asSent;
  const carried = asSent.map(({ report, usedNames }) => {
    const previous = stored.get(report.name)?.report;
    return { report: previous ? carryOver(report, previous) : report, usedNames };
  });
  // A scan that stopped early may not have come to the other accounts.
  const names = new Set(reported.map(({ name }) => name));
  const unreached = [...stored.values()]
    .filter(({ report }) => !names.has(report.name) && reported.some(({ partial }) => partial))
    .map(({ report, usedNames }) => ({ report, usedNames }));
  const all = [...carried, ...unreached].slice(0, limits.accounts);
  return byteLength(all) > limits.reportBytes ? asSent : all;
}

/**
 * For reporters of 0.1.0, which withhold nothing. Launches stay as sent: those reporters would not send one again once
 * a rule spelt its value out, so it would never match that rule.
 */
function withoutDoubtfulValues(account: AccountReport): AccountReport {
  const { hooks, skills } = withholdValues({ ...account, servers: [] }, { secrets: [], released: [] });
  return { ...account, hooks, skills };
}

interface Upload {
  /** The device's. */
  id: string;
  reportHash: string;
  reported: AccountReport[];
}

async function saveReports(transaction: Database, uploads: Upload[]): Promise<void> {
  const locked = await lockForUploads(transaction, uploads);
  const given = uploads.map(({ id, reportHash, reported }) => ({
    id,
    reportHash,
    partial: reported.some(isPartlyRead),
  }));
  await transaction.execute(sql`
    update ${devices} set report_hash = "reportHash", partial = given.partial, reported_at = now(), last_seen_at = now(),
      refusal = null, retired_at = null
    from (${selectGiven(devices, ["id", "reportHash", "partial"], given)}) as given where devices.id = given.id`);
  const returning = locked.flatMap(({ device }) => (device.isRetired ? device.id : []));
  if (returning.length > 0) await placeAccounts(transaction, returning, { isDecision: false });
  await replaceAccounts(
    transaction,
    locked.map(({ device, reported }) => ({
      device: { ...device, isRetired: false },
      next: withUnconfirmed(reported, device.accounts),
    })),
  );
}

export function createIngest(db: Database): (id: string, hash: string, received: Report) => Promise<unknown> {
  const batches = new Batches(MOST_PER_BATCH, async (uploads: Upload[]) => {
    await db.transaction((transaction) => saveReports(transaction, uploads));
    return uploads;
  });
  return (id, reportHash, received) => {
    const reported = cleanText(redactReport(received)).accounts.map(withoutDoubtfulValues);
    if (new Set(reported.map(({ name }) => name)).size < reported.length)
      throw invalid("The report lists an account twice. Send each account once.");
    return batches.run({ id, reportHash, reported });
  };
}

/** Without its hash, the device is asked for a report at each check-in, and the first that is accepted clears this. */
export async function recordRefusal(db: Database, deviceId: string, message: string): Promise<void> {
  const refusal = cleanText(redactText(message).slice(0, limits.textLength));
  await db.update(devices).set({ refusal, reportHash: null }).where(eq(devices.id, deviceId));
}
