import { redactText } from "@ambit/launch/redaction";
import type { CheckIn, CheckInAnswer } from "@ambit/schema";
import { type SQL, sql } from "drizzle-orm";
import { deviceRefusal } from "../../access/auth/access.ts";
import { Batches } from "../../platform/database/batches.ts";
import { cleanText } from "../../platform/database/clean-text.ts";
import { type Database, prepared } from "../../platform/database/database.ts";
import { conflict } from "../../platform/errors.ts";

const findEnrolled = prepared<{ id: string }, unknown>(
  "find_enrolled_device",
  ({ id }) => sql`select 1 from devices where id = ${id}::uuid and revoked_at is null`,
);

export async function isDeviceEnrolled(db: Database, id: string): Promise<boolean> {
  return (await findEnrolled(db, { id })).length > 0;
}

const MOST_PER_BATCH = 200;

type DeviceCheckIn = CheckIn & { id: string };
type RecordCheckIns = (
  db: Database,
  values: { checkIns: string },
) => Promise<(CheckInAnswer & { id: string })[]>;

/** Changes the tag, and so has a device fetch its release again, when its proof was of content that is not known here. */
const refetchMark = sql`case when proof is not null and proof_hash is null then 'unproved' end`;

/** The busiest statement of the service: it admits the devices, notices clones and gives the whole answers. */
function checkInStatement(name: string, whenLocked: SQL): RecordCheckIns {
  return prepared(
    name,
    ({ checkIns }) => sql`
      with given as (
        select given.* from json_to_recordset(${checkIns}::text::json) as given(
          id uuid, sequence int, nonce text, hostname text, version text, capability int, "reportHash" text, "proofHash" text
        ), lateral (select from devices where id = given.id for no key update ${whenLocked}) as locked
      )
      update devices set
        last_seen_at = now(), sequence = given.sequence, nonce = given.nonce, hostname = given.hostname,
        reporter_version = given.version, capability = given.capability
      from given
      where devices.id = any(array(select id from given)) and devices.id = given.id and revoked_at is null
        and (devices.sequence < given.sequence or (devices.sequence = given.sequence and devices.nonce = given.nonce))
      returning
        devices.id,
        report_hash is distinct from "reportHash" as "sendReport",
        proof_hash is distinct from "proofHash" as "sendProof",
        (select concat_ws(' ', name, release_number, released_at, group_changed_at, ${refetchMark}) from groups
          where name = group_name and (release_number is not null or kept_policy is not null)) as "releaseTag",
        requests_tag as "requestsTag",
        exists(select from settings where name = 'collectUsage' and value = 'true') as "collectUsage",
        exists(select from settings where name = 'protectedFolderGroups' and value @> to_jsonb(group_name))
          as "scanProtectedFolders"`,
  );
}

/** A batch never waits for a row, so it cannot deadlock, and one device that is being moved holds up no other. */
const recordUnlocked = checkInStatement("check_in_unlocked", sql`skip locked`);
const recordWaiting = checkInStatement("check_in_waiting", sql``);

async function answersTo(
  db: Database,
  record: RecordCheckIns,
  checkIns: DeviceCheckIn[],
): Promise<(CheckInAnswer | undefined)[]> {
  const rows = await record(db, { checkIns: JSON.stringify(cleanText(checkIns)) });
  const answers = new Map(rows.map((row) => [row.id, row]));
  return checkIns.map(({ id }) => answers.get(id));
}

export function createCheckIn(db: Database): (id: string, body: CheckIn) => Promise<CheckInAnswer> {
  const batches = new Batches(MOST_PER_BATCH, (checkIns: DeviceCheckIn[]) =>
    answersTo(db, recordUnlocked, checkIns),
  );
  return async (id, body) => {
    const checkIn = { id, ...body, hostname: redactText(body.hostname), version: redactText(body.version) };
    const answer = (await batches.run(checkIn)) ?? (await answersTo(db, recordWaiting, [checkIn]))[0];
    if (answer) return answer;
    if (!(await isDeviceEnrolled(db, id))) throw deviceRefusal();
    throw conflict(
      "cloned-device",
      "Another machine checks in as this device, so this one is a copy of it. Ask for a new identity at /device/split.",
    );
  };
}
