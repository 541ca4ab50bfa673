import type { AccountRow, DeviceFilter, Page } from "@ambit/schema";
import { and, eq, or, type SQL, sql } from "drizzle-orm";
import { z } from "zod";
import { devices } from "../../fleet/devices/tables.ts";
import { launchId } from "../../fleet/inventory/ids.ts";
import { accounts, findings } from "../../fleet/inventory/tables.ts";
import { contentId } from "../../platform/database/content-id.ts";
import { type Database, idsOf } from "../../platform/database/database.ts";
import { isAmong, valuesOf } from "../../platform/database/many-rows.ts";
import { readCursor, storableText, toPage } from "../../platform/paging.ts";
import { datesAsText } from "../../platform/time.ts";
import { namesAdvisory } from "../counts/findings.ts";
import { viewAccounts } from "./account-view.ts";
import {
  accountCondition,
  accountNamed,
  deviceCondition,
  deviceNamed,
  isListed,
  narrowByName,
} from "./filters.ts";
import { deviceColumns } from "./list.ts";

type Matched = Pick<AccountRow, "installations" | "findings">;

/** The server that a filter is about, so that no other installation has to be looked at. */
async function serverOf(db: Database, { server, finding }: DeviceFilter): Promise<string | null | undefined> {
  if (server !== undefined || finding === undefined) return server;
  const [serverId = null] = await valuesOf(db, findings.serverId, eq(findings.id, finding));
  return serverId;
}

/** By account id: the installations and occurrences that the filter is about. */
async function readMatched(db: Database, ids: number[], filter: DeviceFilter): Promise<Map<number, Matched>> {
  const { server, launch, digest, finding, advisory, possibleAdvisory } = filter;
  const showsInstallations = (server ?? launch ?? digest) !== undefined;
  const advisoryId = advisory ?? possibleAdvisory;
  if (!showsInstallations && finding === undefined && advisoryId === undefined) return new Map();

  const serverId = await serverOf(db, filter);
  const naming = advisoryId === undefined ? [] : await valuesOf(db, findings.id, namesAdvisory([advisoryId]));
  const findingIds = new Set([finding, ...naming]);
  const views = await viewAccounts(
    db,
    isAmong(accounts.id, ids),
    (each) =>
      (serverId === undefined || serverId === contentId(each.identity.key)) &&
      (launch === undefined || launch === launchId(each.launch)) &&
      (digest === undefined || digest === each.installation.digest),
  );
  return new Map(
    views.map((view) => [
      view.id,
      {
        installations: showsInstallations ? view.installations : [],
        findings: view.findings.filter(({ id }) => findingIds.has(id)),
      },
    ]),
  );
}

/** A condition on `accounts` and their `devices`. */
export async function matchingAccounts(db: Database, filter: DeviceFilter): Promise<SQL | undefined> {
  const { q } = filter;
  return and(
    deviceCondition(filter),
    accountCondition(filter) ?? isListed(filter),
    q ? or(deviceNamed(q), accountNamed(q)) : undefined,
    await narrowByName(db, q),
  );
}

/** By host name, each with what the filter matched. */
export async function readAccountRows(
  db: Database,
  filter: DeviceFilter,
  where: SQL | undefined,
  limit = Number.MAX_SAFE_INTEGER,
): Promise<(AccountRow & { personId: number })[]> {
  const rows = await db
    .select({
      id: accounts.id,
      personId: accounts.personId,
      account: accounts.name,
      deviceId: devices.id,
      ...deviceColumns,
    })
    .from(accounts)
    .innerJoin(devices, eq(devices.id, accounts.deviceId))
    .where(where)
    .orderBy(devices.hostname, devices.id, accounts.name)
    .limit(limit);
  const matched = await readMatched(db, idsOf(rows), filter);
  return rows.map(({ id, ...row }) => ({
    ...datesAsText(row),
    ...(matched.get(id) ?? { installations: [], findings: [] }),
  }));
}

export type AccountPlace = Pick<AccountRow, "hostname" | "deviceId" | "account">;

export function positionOfAccount({ hostname, deviceId, account }: AccountPlace): string[] {
  return [hostname, deviceId, account];
}

export function afterAccount(cursor: string | undefined): SQL | undefined {
  const after = readCursor(cursor, z.tuple([storableText, z.uuid(), storableText]));
  // The first comparison is the one that the index on host names can serve.
  return (
    after &&
    sql`(${devices.hostname}, ${devices.id}) >= (${after[0]}, ${after[1]}::uuid)
      and (${devices.id} <> ${after[1]}::uuid or ${accounts.name} > ${after[2]})`
  );
}

export async function listAccounts(db: Database, filter: DeviceFilter): Promise<Page<AccountRow>> {
  const where = and(await matchingAccounts(db, filter), afterAccount(filter.cursor));
  return toPage(await readAccountRows(db, filter, where, filter.limit + 1), filter.limit, positionOfAccount);
}
