import type { AuditEvent, Parsed } from "@ambit/schema";
import { and, asc, gt, lte, type SQL } from "drizzle-orm";
import { type Database, only } from "../../platform/database/database.ts";
import type { Secrets } from "../../platform/secrets.ts";
import { headSealOf, sealOf } from "./record.ts";
import { type AuditRow, auditEvents, auditHead } from "./tables.ts";

const BATCH = 2000;

export function toAuditEvent(row: AuditRow): AuditEvent {
  return { ...row, at: row.at.toISOString(), details: JSON.parse(row.details) as AuditEvent["details"] };
}

/** Events commit in sequence order, so reading on from a sequence never skips one. */
export async function* batchesAfter(
  db: Database,
  start: number,
  condition?: SQL,
): AsyncGenerator<AuditRow[]> {
  for (let after: number | undefined = start; after !== undefined; ) {
    const rows: AuditRow[] = await db
      .select()
      .from(auditEvents)
      .where(and(gt(auditEvents.sequence, after), condition))
      .orderBy(asc(auditEvents.sequence))
      .limit(BATCH);
    yield rows;
    after = rows[BATCH - 1]?.sequence;
  }
}

export async function verifyAuditLog(
  db: Database,
  secrets: Secrets,
): Promise<Parsed<"GET /audit-events/verification", "response">> {
  const head = only(await db.select().from(auditHead));
  let events = 0;
  let seal = "";
  for await (const rows of batchesAfter(db, 0, lte(auditEvents.sequence, head.sequence))) {
    for (const row of rows) {
      if (row.sequence !== events + 1 || row.seal !== sealOf(secrets, seal, row))
        return { intact: false, events, brokenAt: events + 1 };
      events++;
      seal = row.seal;
    }
  }
  // The first start writes an event, so an empty log is a wiped one.
  const intact = events === head.sequence && head.headSeal === headSealOf(secrets, seal);
  return { intact, events, brokenAt: intact ? null : events + 1 };
}
