import type { FormerPackage, HistoryItem, Page } from "@ambit/schema";
import { and, eq, gt, sql } from "drizzle-orm";
import { z } from "zod";
import { deviceStatus } from "../../fleet/devices/status.ts";
import { devices } from "../../fleet/devices/tables.ts";
import { clientsLoading } from "../../fleet/inventory/identified.ts";
import { accounts, entries, installations, launches, servers } from "../../fleet/inventory/tables.ts";
import { type Database, idsOf, rowsOf } from "../../platform/database/database.ts";
import { isAmong } from "../../platform/database/many-rows.ts";
import { groupBy } from "../../platform/group-by.ts";
import { type PageQuery, readCursor, toPage } from "../../platform/paging.ts";
import { createSecretFinder, mergeSecrets, type Stay } from "./exposed-secrets.ts";
import { everyInstallation, type Scope } from "./scope.ts";

/** Stays with no gap between them, as when only an argument changed. */
interface Period<Each> {
  stays: [Each, ...Each[]];
  endedAt: Date | null;
}

function joinStays<Each extends Stay>(oldestFirst: Each[]): Period<Each>[] {
  const periods: Period<Each>[] = [];
  for (const stay of oldestFirst) {
    const last = periods.at(-1);
    if (!last || (last.endedAt && last.endedAt < stay.firstSeenAt)) {
      periods.push({ stays: [stay], endedAt: stay.endedAt });
      continue;
    }
    last.stays.push(stay);
    if (last.endedAt && (!stay.endedAt || stay.endedAt > last.endedAt)) last.endedAt = stay.endedAt;
  }
  return periods;
}

interface CachedStay extends Stay, Pick<HistoryItem, "server" | "matched" | "version"> {
  packageKey: string | null;
  /** From the account's latest report. */
  formerPackages: FormerPackage[] | null;
}

function cacheState({ stays, endedAt }: Period<CachedStay>): HistoryItem["cache"] {
  const [{ server, matched, packageKey, version, formerPackages }] = stays;
  const key = matched === server ? packageKey : matched;
  const former = formerPackages?.find((each) => each.key === key && each.version === version);
  if (former) return former.isCached ? "present" : "cleared";
  const last = stays.filter((stay) => stay.endedAt?.getTime() === endedAt?.getTime());
  if (key !== packageKey || !last.some(({ entry }) => entry.installedVersion === version)) return "unknown";
  return endedAt ? "present until removal" : "present";
}

/** `limit` counts people, each of whom may have several items. */
export async function listHistory(
  db: Database,
  { isAffected, match }: Scope,
  { cursor, limit }: PageQuery,
): Promise<Page<HistoryItem & { personId: number }>> {
  const after = readCursor(cursor, z.int32());
  const holders = await rowsOf<{ id: number }>(
    db,
    sql`select distinct accounts.person_id as id from ${everyInstallation}
      where ${and(isAffected, after === undefined ? undefined : gt(accounts.personId, after))} order by 1 limit ${limit + 1}`,
  );
  const page = toPage(holders, limit, ({ id }) => id);

  const rows = await db
    .select({
      accountId: accounts.id,
      serverId: servers.id,
      launch: launches.launch,
      packageKey: launches.packageKey,
      entry: entries.entry,
      formerPackages: sql<FormerPackage[] | null>`${accounts.report} -> 'formerPackages'`,
      firstSeenAt: installations.firstSeenAt,
      endedAt: installations.endedAt,
      personId: accounts.personId,
      account: accounts.name,
      hostname: devices.hostname,
      owner: devices.owner,
      deviceId: devices.id,
      deviceStatus,
      group: devices.groupName,
      server: servers.key,
    })
    .from(installations)
    .innerJoin(launches, eq(launches.id, installations.launchId))
    .innerJoin(entries, eq(entries.id, installations.entryId))
    .innerJoin(servers, eq(servers.id, installations.serverId))
    .innerJoin(accounts, eq(accounts.id, installations.accountId))
    .innerJoin(devices, eq(devices.id, accounts.deviceId))
    .where(and(isAffected, isAmong(accounts.personId, idsOf(page.items))))
    .orderBy(
      accounts.personId,
      accounts.id,
      installations.firstSeenAt,
      installations.launchId,
      installations.entryId,
    );
  const findSecrets = await createSecretFinder(db, [...new Set(rows.map(({ accountId }) => accountId))]);
  const stays = rows.flatMap((row) => {
    const found = match(row.launch, row.entry.installedVersion);
    return found ? clientsLoading(row.entry).map((client) => ({ ...row, ...found, client })) : [];
  });
  const alike = groupBy(stays, ({ accountId, serverId, client, matched, version, certain }) =>
    [accountId, serverId, client, matched, version, certain].join(" "),
  );
  const items = [...alike.values()].flatMap(joinStays).map((period) => {
    const [first] = period.stays;
    return {
      ...first,
      ...mergeSecrets(period.stays.map(findSecrets)),
      cache: cacheState(period),
      firstSeenAt: first.firstSeenAt.toISOString(),
      removedAt: period.endedAt?.toISOString() ?? null,
    };
  });
  return { ...page, items };
}
