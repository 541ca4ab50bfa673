import type { Device } from "@ambit/schema";
import { sql } from "drizzle-orm";
import { devices } from "./tables.ts";

export const isEnrolled = sql`${devices.revokedAt} is null`;

/** Three days, so that a laptop that was shut for the weekend is not. */
export const isStale = sql`coalesce(${devices.lastSeenAt}, ${devices.enrolledAt}) < (select now() - interval '3 days')`;

export const isPartlyScanned = sql`(${devices.partial} and ${isEnrolled})`;

export const deviceStatus = sql<Device["status"]>`case
  when not ${isEnrolled} then 'revoked'
  when ${isStale} then 'stale'
  when ${devices.reportedAt} is null then 'waiting'
  else 'active' end`;
