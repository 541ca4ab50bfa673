import { DEFAULT_GROUP } from "@ambit/schema";
import { eq, sql } from "drizzle-orm";
import { isEnrolled } from "../../fleet/devices/status.ts";
import { devices } from "../../fleet/devices/tables.ts";
import { requests } from "../../fleet/requests/tables.ts";
import { type Database, only } from "../../platform/database/database.ts";
import type { Place } from "../proposals/stricter-rules.ts";

export interface Requester extends Place {
  deviceId?: string;
}

const deviceOfRequest = sql`coalesce(requests.device_id, (
  select id from ${devices} where devices.owner = requests.owner and ${isEnrolled} order by last_seen_at desc nulls last limit 1))`;

/** Of a row of `requests`. Someone who asked in the dashboard goes by the last of their devices to sync. */
export const requesterOfRequest = sql<Requester>`coalesce(
  (select json_build_object('deviceId', id, 'group', group_name, 'platform', platform) from ${devices} where id = ${deviceOfRequest}),
  json_build_object('group', ${DEFAULT_GROUP}::text))`;

export async function readRequester(db: Database, id: string): Promise<Requester> {
  return only(await db.select({ requester: requesterOfRequest }).from(requests).where(eq(requests.id, id)))
    .requester;
}
