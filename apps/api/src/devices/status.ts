import type { Device } from "@ambit/schema";
import { eq, type SQL, sql } from "drizzle-orm";
import { devices } from "./tables.ts";

export const isEnrolled = sql`${devices.revokedAt} is null`;

export const lastContact = sql`coalesce(${devices.lastSeenAt}, ${devices.enrolledAt})`;

/** Three days, so that a laptop that was shut for the weekend is not. */
const staleBefore = sql`now() - interval '3 days'`;

/** The first half is the one that an index can serve. */
export const isStale = sql`(${devices.lastContactOn} <= ((${staleBefore}) at time zone 'UTC')::date and ${lastContact} < (select ${staleBefore}))`;

export const isPartlyScanned = sql`(${devices.partial} and ${isEnrolled})`;

export const deviceStatus = sql<Device["status"]>`case
  when ${isEnrolled} and ${isStale} then 'stale' else device_status(${devices.revokedAt}, ${devices.reportedAt}) end`;

export function hasStatus(status: Device["status"]): SQL {
  return status === "stale" ? sql`(${isEnrolled} and ${isStale})` : eq(deviceStatus, status);
}
