import type { Mail } from "@ambit/schema";
import { safeText } from "@ambit/text/terminal-text";
import { and, isNull, ne, type SQL, sql } from "drizzle-orm";
import type { Config } from "../../platform/config.ts";
import { cleanText } from "../../platform/database/clean-text.ts";
import { contentId } from "../../platform/database/content-id.ts";
import { type Database, idsOf } from "../../platform/database/database.ts";
import { insertMissing, isAmong, valuesOf } from "../../platform/database/many-rows.ts";
import { conflict } from "../../platform/errors.ts";
import { mails } from "./tables.ts";

const SUBJECT_LENGTH = 200;

export interface Message {
  id: string;
  to: string;
  subject: string;
  text: string;
}

/** Plain text, in which no name or reason can start a line of its own or hide characters. */
export function composeMessage(to: string, subject: string, lines: string[]): Message {
  const words = cleanText({
    to,
    subject: safeText(subject).slice(0, SUBJECT_LENGTH),
    text: `${lines.map(safeText).join("\n")}\n`,
  });
  return { id: contentId(JSON.stringify(words)), ...words };
}

export function isMailOn(config: Config): boolean {
  return config.AMBIT_SMTP_URL !== undefined;
}

export function refuseIfMailIsOff(config: Config): void {
  if (isMailOn(config)) return;
  throw conflict(
    "mail-off",
    "Mail is not set up. Set AMBIT_SMTP_URL and AMBIT_MAIL_FROM, and restart the service.",
  );
}

export const status = sql<
  Mail["status"]
>`case when sent_at is not null then 'sent' when due_at is null then 'failed' else 'waiting' end`;

/** Those that have neither been sent nor wait to be. */
export async function withoutRepeats(db: Database, messages: Message[]): Promise<Message[]> {
  const isKnown = and(isAmong(mails.id, idsOf(messages)), ne(status, "failed"));
  const ids = new Set(await valuesOf(db, mails.id, isKnown));
  return messages.filter(({ id }) => !ids.has(id));
}

/** Gives how many it was. */
export async function retryUnsent(db: Database, which?: SQL): Promise<number> {
  const rows = await db
    .update(mails)
    .set({ dueAt: sql`now()` })
    .where(and(isNull(mails.sentAt), which))
    .returning({ id: mails.id });
  return rows.length;
}

/** Call it in the transaction that makes the change. A message that has failed before is tried again. */
export async function queueMail(transaction: Database, messages: Message[]): Promise<void> {
  await retryUnsent(transaction, isAmong(mails.id, idsOf(messages)));
  await insertMissing(
    transaction,
    mails,
    messages.map(({ id, to, subject, text }) => ({ id, recipient: to, subject, body: text })),
  );
}
