import type { Device, Page, Parsed } from "@ambit/schema";
import { and, eq, isNull, or, type SQL, sql } from "drizzle-orm";
import { z } from "zod";
import { deviceStatus, lastContact } from "../../fleet/devices/status.ts";
import { devices } from "../../fleet/devices/tables.ts";
import { accounts } from "../../fleet/inventory/tables.ts";
import { type Database, idsOf } from "../../platform/database/database.ts";
import { isAmong } from "../../platform/database/many-rows.ts";
import { found } from "../../platform/errors.ts";
import { groupBy } from "../../platform/group-by.ts";
import { ascending, descending, keyset, readCursor, toPage } from "../../platform/paging.ts";
import { datesAsText } from "../../platform/time.ts";
import {
  accountCondition,
  accountNamed,
  deviceCondition,
  deviceNamed,
  hasAccount,
  narrowByName,
} from "./filters.ts";

type DeviceQuery = Parsed<"GET /devices", "query">;

interface Ordering {
  by: SQL[];
  after: SQL | undefined;
  positionOf: (device: Device) => unknown;
}

function orderingOf({ sort, cursor }: DeviceQuery): Ordering {
  if (sort === "newest") return { ...keyset(descending(devices.id), cursor), positionOf: ({ id }) => [id] };
  if (sort === "hostname") {
    const order = ascending(devices.hostname, devices.id);
    return { ...keyset(order, cursor), positionOf: ({ hostname, id }) => [hostname, id] };
  }
  const last = readCursor(cursor, z.tuple([z.iso.datetime().startsWith("2"), z.uuid()]));
  return {
    // The index on the day narrows the sorting to the first days.
    by: [sql`${devices.lastContactOn}`, lastContact, sql`${devices.id}`],
    after:
      last &&
      sql`${devices.lastContactOn} >= ${last[0].slice(0, 10)}::date
        and (${lastContact}, ${devices.id}) > (${last[0]}::timestamptz, ${last[1]}::uuid)`,
    positionOf: ({ lastSeenAt, enrolledAt, id }) => [lastSeenAt ?? enrolledAt, id],
  };
}

export const deviceColumns = {
  hostname: devices.hostname,
  owner: devices.owner,
  platform: devices.platform,
  group: devices.groupName,
  status: deviceStatus,
  lastSeenAt: devices.lastSeenAt,
};

export async function readDevices(
  db: Database,
  where: SQL | undefined,
  order: SQL[],
  limit: number,
): Promise<Device[]> {
  const { id, partial, refusal, serial, reporterVersion, enrolledAt, reportedAt } = devices;
  // Only the ids go through the sorting.
  const page = db
    .select({ id })
    .from(devices)
    .where(where)
    .orderBy(...order)
    .limit(limit);
  const rows = await db
    .select({ id, ...deviceColumns, partial, refusal, serial, reporterVersion, enrolledAt, reportedAt })
    .from(devices)
    .where(sql`${id} = any(array(${page}))`)
    .orderBy(...order);
  const members = await db
    .select({ deviceId: accounts.deviceId, name: accounts.name, serverCount: accounts.serverCount })
    .from(accounts)
    .where(and(isAmong(accounts.deviceId, idsOf(rows)), isNull(accounts.endedAt)))
    .orderBy(accounts.name);
  const byDevice = groupBy(members, ({ deviceId }) => deviceId);
  return rows.map((row) => {
    const own = byDevice.get(row.id) ?? [];
    return {
      ...datesAsText(row),
      accounts: own.map(({ name }) => name),
      servers: own.reduce((total, { serverCount }) => total + serverCount, 0),
    };
  });
}

export async function readDevice(db: Database, id: string): Promise<Device> {
  return found(await readDevices(db, eq(devices.id, id), [], 1), "device");
}

export async function listDevices(db: Database, query: DeviceQuery): Promise<Page<Device>> {
  const { by, after, positionOf } = orderingOf(query);
  const named = query.q ? or(deviceNamed(query.q), hasAccount(accountNamed(query.q))) : undefined;
  const where = and(
    deviceCondition(query),
    hasAccount(accountCondition(query)),
    named,
    await narrowByName(db, query.q),
    after,
  );
  return toPage(await readDevices(db, where, by, query.limit + 1), query.limit, positionOf);
}
