import { randomUUID } from "node:crypto";
import { and, eq } from "drizzle-orm";
import { anyHolds } from "../../platform/database/database.ts";
import { descending, readPage } from "../../platform/paging.ts";
import type { Api } from "../../platform/service/api.ts";
import type { Context } from "../../platform/service/context.ts";
import { sendWaitingMail, withMailServer } from "./delivery.ts";
import { composeMessage, refuseIfMailIsOff, retryUnsent, status } from "./queue.ts";
import { mails } from "./tables.ts";

export function mailFeature(api: Api, context: Context): void {
  const { db, config } = context;
  const { AMBIT_SMTP_URL: url, AMBIT_MAIL_FROM: from = "" } = config;
  const sender = url ? { from, host: new URL(url).host } : null;

  api.list("GET /mail", async ({ query }) => {
    const { id, recipient, subject, attempts, lastError, createdAt, sentAt } = mails;
    const matching = and(query.status && eq(status, query.status), anyHolds([recipient, subject], query.q));
    const page = await readPage(query, descending(createdAt, id), matching, (position) =>
      db
        .select({ id, to: recipient, subject, status, attempts, lastError, createdAt, sentAt, position })
        .from(mails),
    );
    return { ...page, sender };
  });

  api.route("POST /mail/test", async ({ body: { to } }) => {
    refuseIfMailIsOff(config);
    const message = composeMessage(to, "A test from Ambit", ["Mail from Ambit reaches you."]);
    const failure = await withMailServer(config, (send) => send({ ...message, id: randomUUID() }));
    return { delivered: !failure, error: failure?.reason ?? null };
  });

  api.route("POST /mail/retry", async () => ({ retried: await retryUnsent(db) }));

  api.job("send-mail", 2000, () => sendWaitingMail(context));
}
