import { usageName } from "@ambit/launch/identity";
import { redactText } from "@ambit/launch/redaction";
import type { AccountReport, Usage } from "@ambit/schema";
import { limits } from "@ambit/schema";
import { and, eq, isNotNull, lt, sql } from "drizzle-orm";
import { readSettings } from "../../access/settings/queries.ts";
import { cleanText } from "../../platform/database/clean-text.ts";
import { contentId } from "../../platform/database/content-id.ts";
import type { Database } from "../../platform/database/database.ts";
import { only } from "../../platform/database/database.ts";
import { columnList, selectGiven } from "../../platform/database/many-rows.ts";
import { groupBy } from "../../platform/group-by.ts";
import { daysAgo } from "../../platform/time.ts";
import { isEnrolled } from "../devices/status.ts";
import { devices } from "../devices/tables.ts";
import { identifyInstallation } from "../inventory/identified.ts";
import { accounts, toolUsage } from "../inventory/tables.ts";
import { isActive, measuredInstallations, USAGE_WINDOW_DAYS } from "../inventory/usage.ts";
import { lockForUploads, replaceAccounts } from "./accounts.ts";

const EARLIEST_DAY = "2000-01-01";
const FORGOTTEN_PER_RUN = 5000;

function redactName(name: string): string {
  return redactText(name).slice(0, limits.nameLength);
}

function withServerIds(report: AccountReport, usage: Usage[]): (Usage & { serverId?: string })[] {
  const listed = measuredInstallations(report.servers.map(identifyInstallation));
  return usage.map((row) => {
    const server = listed.get(usageName(row.server))?.findLast(isActive);
    return { ...row, serverId: server && contentId(server.identity.key) };
  });
}

function recentNames(usage: Usage[]): string[] {
  const since = daysAgo(USAGE_WINDOW_DAYS).toISOString().slice(0, 10);
  return [
    ...new Set(usage.filter(({ lastUsedOn }) => lastUsedOn >= since).map(({ server }) => server)),
  ].sort();
}

/** Replaces the device's usage. Null forgets it, so that its servers count as neither used nor unused. */
export function recordUsage(db: Database, deviceId: string, received: Usage[] | null): Promise<void> {
  const usage = (received ?? [])
    .filter(({ lastUsedOn }) => lastUsedOn >= EARLIEST_DAY)
    .map((row) => ({
      ...row,
      account: redactName(row.account),
      server: redactName(row.server),
      tool: redactName(row.tool),
    }));
  const byAccount = groupBy(cleanText(usage), ({ account }) => account);

  return db.transaction(async (transaction) => {
    const { device } = only(await lockForUploads(transaction, [{ id: deviceId }]));
    const reports = [...device.accounts.values()].map(({ report }) => report);
    const rows = reports
      .flatMap((report) => withServerIds(report, byAccount.get(report.name) ?? []))
      .map((row) => ({ deviceId, ...row }));
    const fields = ["deviceId", "account", "server", "serverId", "tool", "calls", "lastUsedOn"] as const;
    await transaction.delete(toolUsage).where(eq(toolUsage.deviceId, deviceId));
    await transaction.execute(
      sql`insert into ${toolUsage} (${columnList(fields)}) ${selectGiven(toolUsage, fields, rows)}`,
    );
    const next = reports.map((report) => ({
      report,
      usedNames: received && recentNames(byAccount.get(report.name) ?? []),
    }));
    await replaceAccounts(transaction, [{ device, next }]);
  });
}

/** Turning collection off also takes back what was collected. */
export async function expireUsage(db: Database): Promise<void> {
  const { collectUsage, historyDays } = await readSettings(db);
  await db
    .delete(toolUsage)
    .where(collectUsage ? lt(toolUsage.lastUsedOn, sql`current_date - ${historyDays}::int`) : undefined);
  if (collectUsage) return;
  const measured = await db
    .selectDistinct({ id: devices.id })
    .from(accounts)
    .innerJoin(devices, eq(devices.id, accounts.deviceId))
    .where(and(isNotNull(accounts.usedNames), isEnrolled))
    .limit(FORGOTTEN_PER_RUN);
  for (const { id } of measured) await recordUsage(db, id, null);
}
