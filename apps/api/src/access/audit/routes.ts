import { Readable } from "node:stream";
import { only } from "../../platform/database/database.ts";
import { ApiError } from "../../platform/errors.ts";
import { asDownload } from "../../platform/http/downloads.ts";
import { descending, readPage } from "../../platform/paging.ts";
import type { Api } from "../../platform/service/api.ts";
import type { Context } from "../../platform/service/context.ts";
import {
  batchesAfter,
  type DeviceNames,
  matching,
  toAuditEvent,
  verifyAuditLog,
  withDevices,
} from "./queries.ts";
import { type AuditRow, auditEvents, auditHead } from "./tables.ts";

async function* toLines(batches: AsyncIterable<AuditRow[]>): AsyncGenerator<string> {
  for await (const rows of batches)
    yield rows.map((row) => `${JSON.stringify(toAuditEvent(row))}\n`).join("");
}

export function auditFeature(api: Api, { db, secrets }: Context, names: DeviceNames): void {
  api.list("GET /audit-events", async ({ query }) => {
    const page = await readPage(query, descending(auditEvents.sequence), matching(query, names), (position) =>
      db.select({ event: auditEvents, position }).from(auditEvents),
    );
    const events = page.items.map(({ event }) => toAuditEvent(event));
    return { ...page, items: await withDevices(db, events, names) };
  });

  api.route("GET /audit-events.ndjson", async ({ query, reply }) => {
    const { sequence } = only(await db.select().from(auditHead));
    // An empty answer would have a SIEM skip every event until the log had grown back.
    if (query.after > sequence) {
      throw new ApiError(
        409,
        "log-behind",
        `The log ends at ${sequence}, so the database was restored or rolled back. Resume from the last event that you and it share.`,
      );
    }
    asDownload(reply, "audit-events.ndjson", "application/x-ndjson");
    return Readable.from(toLines(batchesAfter(db, query.after, matching(query, names))), {
      objectMode: false,
    });
  });

  api.route("GET /audit-events/verification", () => verifyAuditLog(db, secrets));
}
