// The fleet's tables say who has what. The files, lines and evidence are in each account's stored report.

import { findingTitle } from "@ambit/findings/catalogue";
import type { Occurrence, PlacedInstallation } from "@ambit/schema";
import { and, eq, getTableColumns, gt, isNull, type SQL, sql } from "drizzle-orm";
import { devices } from "../../fleet/devices/tables.ts";
import { type Identified, identifyInstallation } from "../../fleet/inventory/identified.ts";
import { causeId, launchId, placeId } from "../../fleet/inventory/ids.ts";
import { reportedFindings } from "../../fleet/inventory/reported-findings.ts";
import { accounts, occurrences } from "../../fleet/inventory/tables.ts";
import { type AccountUsage, compareUsage } from "../../fleet/inventory/usage.ts";
import { contentId } from "../../platform/database/content-id.ts";
import { type Database, idsOf } from "../../platform/database/database.ts";
import { isAmong } from "../../platform/database/many-rows.ts";
import { assessLaunch, assessSkill } from "../assessment/assess.ts";
import { readGrounds } from "../assessment/grounds.ts";
import { acceptances, knownBadSkills } from "../assessment/tables.ts";
import { isCovered } from "../counts/findings.ts";
import { weightOf } from "../counts/sql.ts";

interface AccountView extends Pick<typeof accounts.$inferSelect, "id" | "deviceId" | "name" | "report"> {
  hostname: string;
  usage: AccountUsage;
  installations: PlacedInstallation[];
  /** Worst first. */
  findings: Occurrence[];
}

/** By account, finding and place. */
async function readOccurrences(
  db: Database,
  accountIds: number[],
): Promise<Map<string, { firstSeenAt: Date; accepted: boolean }>> {
  const rows = await db
    .select({ ...getTableColumns(occurrences), accepted: isCovered })
    .from(occurrences)
    .leftJoin(
      acceptances,
      and(eq(acceptances.findingId, occurrences.findingId), gt(acceptances.expiresAt, sql`now()`)),
    )
    .where(and(isAmong(occurrences.accountId, accountIds), isNull(occurrences.endedAt)));
  return new Map(rows.map((row) => [`${row.accountId} ${row.findingId} ${row.placeId}`, row]));
}

/** The accounts that meet a condition, by host name. `isWanted` picks the installations that are shown and assessed. */
export async function viewAccounts(
  db: Database,
  where: SQL | undefined,
  isWanted: (server: Identified) => boolean = () => true,
): Promise<AccountView[]> {
  const list = await db
    .select({
      ...getTableColumns(accounts),
      group: devices.groupName,
      hostname: devices.hostname,
      platform: devices.platform,
    })
    .from(accounts)
    .innerJoin(devices, eq(devices.id, accounts.deviceId))
    .where(and(where, isNull(accounts.endedAt)))
    .orderBy(devices.hostname, accounts.name);
  const identified = list.map((account) => {
    const all = account.report.servers.map(identifyInstallation);
    return { account, all, wanted: all.filter(isWanted) };
  });
  const launches = identified.flatMap(({ wanted }) => wanted.map(({ launch }) => launch));
  const [grounds, badSkills, stored] = await Promise.all([
    readGrounds(db, launches),
    db.select().from(knownBadSkills).orderBy(knownBadSkills.id),
    readOccurrences(db, idsOf(list)),
  ]);

  return identified.map(({ account, all, wanted }) => {
    const { report, group, platform } = account;
    const usage = compareUsage(all, account.usedNames);
    const assessed = [
      ...report.skills.flatMap((skill) => assessSkill(skill, badSkills)),
      ...wanted.flatMap(({ launch, installation: { name, path, client, digest, installedVersion } }) =>
        assessLaunch({ launch, platform, digest, installedVersion }, group, grounds).map(
          ({ finding, row }) => ({
            finding: { ...finding, server: name, path, client },
            row,
          }),
        ),
      ),
    ];
    const found = [
      ...reportedFindings(report, all, usage).map(({ finding, cause }) => ({
        ...finding,
        id: causeId(cause),
      })),
      ...assessed.map(({ finding, row }) => ({ ...finding, id: row.id, isMalicious: row.isMalicious })),
    ].map((finding): Occurrence => {
      const occurrence = stored.get(`${account.id} ${finding.id} ${placeId(finding)}`);
      return {
        ...finding,
        title: findingTitle(finding),
        accepted: occurrence?.accepted ?? false,
        firstSeenAt: occurrence?.firstSeenAt.toISOString() ?? null,
      };
    });
    return {
      ...account,
      usage,
      installations: wanted.map(({ installation, launch, identity }) => ({
        ...installation,
        serverKey: identity.key,
        serverId: contentId(identity.key),
        launchId: launchId(launch),
        review: grounds.draft.of(group, platform).reviewOf({
          ...launch,
          digest: installation.digest,
          findings: report.findings.filter(
            ({ path, server }) => path === installation.path && server === installation.name,
          ),
        }),
      })),
      findings: found.sort((one, other) => weightOf(other.severity) - weightOf(one.severity)),
    };
  });
}
