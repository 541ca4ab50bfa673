import { Readable } from "node:stream";
import type { AuditEvent, AuditFilters, ListedAuditEvent } from "@ambit/schema";
import { and, eq, gte, ilike, inArray, like, lte, or, type SQL, sql } from "drizzle-orm";
import { z } from "zod";
import { batchesAfter, toAuditEvent, verifyAuditLog } from "../../access/audit/queries.ts";
import { type AuditRow, auditEvents, auditHead } from "../../access/audit/tables.ts";
import { devices } from "../../fleet/devices/tables.ts";
import { holds } from "../../fleet/inventory/search.ts";
import { anyHolds, containing, type Database, only } from "../../platform/database/database.ts";
import { conflict } from "../../platform/errors.ts";
import { asDownload } from "../../platform/http/downloads.ts";
import { descending, readPage } from "../../platform/paging.ts";
import type { Api } from "../../platform/service/api.ts";
import type { Context } from "../../platform/service/context.ts";

function mentions(text: string): SQL | undefined {
  const { actor, action, target, details } = auditEvents;
  const named = sql`select id::text from ${devices} where ${holds(devices.hostname, text)}`;
  return or(
    anyHolds([actor, action, target], text),
    ilike(details, containing(JSON.stringify(text).slice(1, -1))),
    sql`${target} in (${named})`,
    sql`replace(${actor}, 'device ', '') in (${named})`,
  );
}

function matching({ q, actor, action, from, to }: AuditFilters): SQL | undefined {
  return and(
    q ? mentions(q) : undefined,
    actor ? eq(auditEvents.actor, actor) : undefined,
    action
      ? or(eq(auditEvents.action, action), like(auditEvents.action, containing(`${action}.`).slice(1)))
      : undefined,
    from ? gte(auditEvents.at, new Date(from)) : undefined,
    to ? lte(auditEvents.at, new Date(to)) : undefined,
  );
}

function deviceIdOf({ actor, action, target }: AuditEvent): string {
  return action.startsWith("device.") ? target : actor.replace(/^device /, "");
}

/** The log names a device by its id alone. This adds the host names of those that still exist. */
async function withDevices(db: Database, events: AuditEvent[]): Promise<ListedAuditEvent[]> {
  const ids = events.map(deviceIdOf).filter((id) => z.regexes.guid.test(id));
  const found = await db
    .select({ id: devices.id, hostname: devices.hostname })
    .from(devices)
    .where(inArray(devices.id, ids));
  const byId = new Map(found.map((device) => [device.id, device]));
  return events.map((event) => ({ ...event, device: byId.get(deviceIdOf(event)) }));
}

async function* toLines(batches: AsyncIterable<AuditRow[]>): AsyncGenerator<string> {
  for await (const rows of batches)
    yield rows.map((row) => `${JSON.stringify(toAuditEvent(row))}\n`).join("");
}

export function auditFeature(api: Api, { db, secrets }: Context): void {
  api.list("GET /audit-events", async ({ query }) => {
    const page = await readPage(query, descending(auditEvents.sequence), matching(query), (position) =>
      db.select({ event: auditEvents, position }).from(auditEvents),
    );
    const events = page.items.map(({ event }) => toAuditEvent(event));
    return { ...page, items: await withDevices(db, events) };
  });

  api.route("GET /audit-events.ndjson", async ({ query, reply }) => {
    const { sequence } = only(await db.select().from(auditHead));
    // An empty answer would have a SIEM skip every event until the log had grown back.
    if (query.after > sequence) {
      throw conflict(
        "log-behind",
        `The log ends at ${sequence}, so the database was restored or rolled back. Resume from the last event that you and it share.`,
      );
    }
    asDownload(reply, "audit-events.ndjson", "application/x-ndjson");
    return Readable.from(toLines(batchesAfter(db, query.after, matching(query))), { objectMode: false });
  });

  api.route("GET /audit-events/verification", () => verifyAuditLog(db, secrets));
}
