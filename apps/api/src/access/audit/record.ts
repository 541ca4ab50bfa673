import { cleanText } from "../../platform/database/clean-text.ts";
import { type Database, only } from "../../platform/database/database.ts";
import type { Secrets } from "../../platform/secrets.ts";
import type { Author, Context } from "../../platform/service/context.ts";
import { type AuditRow, auditEvents, auditHead } from "./tables.ts";

/** Only this event may start the chain, so that a log that was wiped cannot start again unnoticed. */
export const FIRST_ACTION = "service.installed";

/** A transaction that changes something, and the way to say so in the audit log. */
export interface Edit {
  tx: Database;
  author: Author;
  /** `action` is a noun and what happened to it, such as `rule.created`. */
  audit: (action: string, target: string, details?: Record<string, unknown>, by?: Author) => void;
}

type Entry = Pick<AuditRow, "actor" | "action" | "target" | "details">;

export function sealOf(secrets: Secrets, previousSeal: string, event: Omit<AuditRow, "seal">): string {
  const { sequence, at, actor, action, target, details } = event;
  return secrets.sign(
    "audit",
    JSON.stringify([previousSeal, sequence, at.toISOString(), actor, action, target, details]),
  );
}

export function headSealOf(secrets: Secrets, lastSeal: string): string {
  return secrets.sign("audit-head", lastSeal);
}

async function append(tx: Database, secrets: Secrets, entry: Entry): Promise<void> {
  const head = only(await tx.select().from(auditHead).for("update"));
  const event = { sequence: head.sequence + 1, at: new Date(), ...entry };
  // Chaining from a forged head would heal the forgery, so chain from a seal that can never verify instead.
  const isGenuine =
    head.sequence === 0
      ? entry.action === FIRST_ACTION
      : head.headSeal === headSealOf(secrets, head.lastSeal);
  const seal = sealOf(secrets, isGenuine ? head.lastSeal : "forged", event);
  await tx.insert(auditEvents).values({ ...event, seal });
  await tx
    .update(auditHead)
    .set({ sequence: event.sequence, lastSeal: seal, headSeal: headSealOf(secrets, seal) });
}

/** Runs `work` in a transaction with its audit events. They are written last, since that locks the end of the chain. */
export function audited<Result>(
  { db, secrets }: Pick<Context, "db" | "secrets">,
  author: Author,
  work: (edit: Edit) => Promise<Result>,
): Promise<Result> {
  return db.transaction(async (tx) => {
    const entries: Entry[] = [];
    const audit: Edit["audit"] = (action, target, details = {}, by = author) =>
      // Sealed as the database will give it back.
      void entries.push(cleanText({ actor: by.label, action, target, details: JSON.stringify(details) }));
    const result = await work({ tx, author, audit });
    for (const entry of entries) await append(tx, secrets, entry);
    return result;
  });
}
