import { redactText } from "@ambit/launch/redaction";
import { rememberByText } from "@ambit/policy/rules";
import type { ActivityUpload, GuardEvent } from "@ambit/schema";
import { and, eq, inArray, sql } from "drizzle-orm";
import { isWanted, notify } from "../../access/webhooks/notify.ts";
import { type Database, idsOf, rowsOf } from "../../platform/database/database.ts";
import { isAmong } from "../../platform/database/many-rows.ts";
import { devices } from "../devices/tables.ts";
import { guardEvents, guardLosses } from "./tables.ts";

function toRows(events: GuardEvent[], serverKeys: Map<string, string>): object[] {
  // An upload repeats a few names thousands of times.
  const redact = rememberByText(redactText);
  return events.map((event) => ({
    ...event,
    account: redact(event.account),
    session: redact(event.session),
    server: redact(event.server),
    tool: event.tool && redact(event.tool),
    rule: event.rule && redact(event.rule),
    access: event.access && { kind: event.access.kind, target: redact(event.access.target) },
    serverKey: event.access && serverKeys.get(event.server),
    argumentNames: event.argumentNames.map(redact),
  }));
}

/** Tells the webhooks of the refusals among these events of a device, which have just been stored. */
async function announceRefusals(transaction: Database, deviceId: string, ids: string[]): Promise<void> {
  if (ids.length === 0 || !(await isWanted(transaction, "guard.refusal"))) return;
  const rows = await transaction
    .select({ event: guardEvents, hostname: devices.hostname, owner: devices.owner })
    .from(guardEvents)
    .innerJoin(devices, eq(devices.id, guardEvents.deviceId))
    .where(
      and(
        eq(guardEvents.deviceId, deviceId),
        isAmong(guardEvents.id, ids),
        inArray(guardEvents.decision, ["deny", "block"]),
      ),
    )
    .orderBy(guardEvents.at, guardEvents.id);
  await notify(
    transaction,
    rows.map(({ event, hostname, owner }) => ({
      event: "guard.refusal",
      summary: `The guard refused ${[event.tool, event.server].filter(Boolean).join(" of ")} for ${event.account} on ${hostname}.`,
      page: "/guard?tab=activity",
      at: event.at.toISOString(),
      data: { ...event, hostname, owner },
    })),
  );
}

export async function recordActivity(
  transaction: Database,
  deviceId: string,
  { events, losses }: ActivityUpload,
  serverKeys: Map<string, string>,
): Promise<void> {
  // A device whose clock is ahead would otherwise stay at the top of the list, and outlive the retention.
  const insertEvents = sql`
    insert into ${guardEvents} (device_id, id, at, account, session, server, tool, stage, decision, rule, access, server_key, argument_names, latency_ms)
    select ${deviceId}::uuid, id, least(at, now()), account, session, server, tool, stage, decision, rule, access, "serverKey", "argumentNames", "latencyMs"
    from json_to_recordset(${JSON.stringify(toRows(events, serverKeys))}::text::json) as event (
      id text, at timestamptz, account text, session text, server text, tool text, stage text, decision text,
      rule text, access jsonb, "serverKey" text, "argumentNames" jsonb, "latencyMs" float8)
    on conflict do nothing returning id`;
  const addedIds = idsOf(await rowsOf<{ id: string }>(transaction, insertEvents));
  await announceRefusals(transaction, deviceId, addedIds);
  if (losses.length === 0) return;
  await transaction
    .insert(guardLosses)
    .values(losses.map((loss) => ({ ...loss, deviceId })))
    .onConflictDoNothing();
}
