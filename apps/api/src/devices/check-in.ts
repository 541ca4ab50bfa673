import { redactText } from "@ambit/policy/redaction";
import type { CheckIn, CheckInAnswer } from "@ambit/schema";
import { sql } from "drizzle-orm";
import { deviceRefusal } from "../auth/access.ts";
import { prepared } from "../inventory/prepared.ts";
import type { Database } from "../platform/database.ts";
import { ApiError } from "../platform/errors.ts";

const findEnrolled = prepared<{ id: string }, unknown>(
  "find_enrolled_device",
  ({ id }) => sql`select 1 from devices where id = ${id}::uuid and revoked_at is null`,
);

export async function isDeviceEnrolled(db: Database, id: string): Promise<boolean> {
  return (await findEnrolled(db, { id })).length > 0;
}

/** The busiest statement of the service: it admits the device, notices a clone and gives the whole answer. */
const recordCheckIn = prepared<CheckIn & { id: string }, CheckInAnswer>(
  "check_in",
  (value) => sql`
    update devices set
      last_seen_at = now(), sequence = ${value.sequence}::int, nonce = ${value.nonce}::text, hostname = ${value.hostname}::text,
      reporter_version = ${value.version}::text, capability = ${value.capability}::int
    where id = ${value.id}::uuid and revoked_at is null
      and (sequence < ${value.sequence}::int or (sequence = ${value.sequence}::int and nonce = ${value.nonce}::text))
    returning
      report_hash is distinct from ${value.reportHash}::text as "sendReport",
      proof_hash is distinct from ${value.proofHash}::text as "sendProof",
      (select name || ' ' || release_number || ' ' || released_at || ' ' || group_changed_at from groups where name = group_name) as "releaseTag",
      requests_tag as "requestsTag",
      exists(select from settings where name = 'collectUsage' and value = 'true') as "collectUsage"`,
);

export async function checkIn(db: Database, id: string, body: CheckIn): Promise<CheckInAnswer> {
  const [answer] = await recordCheckIn(db, {
    ...body,
    id,
    hostname: redactText(body.hostname),
    version: redactText(body.version),
  });
  if (answer) return answer;
  if (!(await isDeviceEnrolled(db, id))) throw deviceRefusal();
  throw new ApiError(
    409,
    "cloned-device",
    "Another machine checks in as this device, so this one is a copy of it. Ask for a new identity at /device/split.",
  );
}
