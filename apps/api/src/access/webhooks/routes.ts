import { randomBytes, randomUUID } from "node:crypto";
import type { Page, Webhook } from "@ambit/schema";
import { eq, getTableColumns, type SQL, sql } from "drizzle-orm";
import { deleteRow, readRow, updateRow } from "../../platform/database/one-row.ts";
import { ApiError, found, invalid } from "../../platform/errors.ts";
import { ascending, type PageQuery, readPage } from "../../platform/paging.ts";
import type { Api } from "../../platform/service/api.ts";
import type { Context } from "../../platform/service/context.ts";
import { audited } from "../audit/record.ts";
import { auditHead } from "../audit/tables.ts";
import { wantsAudit } from "./audit-feed.ts";
import { drainOutbox, headersOf, retryNow, withReceiver } from "./delivery.ts";
import { isLocalAddress, LOCAL_REFUSAL } from "./local-addresses.ts";
import { outbox, webhooks } from "./tables.ts";

const latestAuditEvent = sql`(select sequence from ${auditHead})`;

async function listWebhooks(context: Context, query: PageQuery, where?: SQL): Promise<Page<Webhook>> {
  const { encryptedUrl: _url, encryptedSecret: _secret, ...columns } = getTableColumns(webhooks);
  const unqueued = sql`case when ${wantsAudit} then ${latestAuditEvent} - ${webhooks.auditSequence} else 0 end`;
  const page = await readPage(query, ascending(webhooks.id), where, (position) =>
    context.db
      .select({
        ...columns,
        position,
        waiting: sql<number>`count(${outbox.dueAt}) + ${unqueued}`,
        waitingSince: sql`min(${outbox.createdAt}) filter (where ${outbox.dueAt} is not null)`.mapWith(
          outbox.createdAt,
        ),
        failed: sql<number>`count(${outbox.id}) - count(${outbox.dueAt})`,
      })
      .from(webhooks)
      .leftJoin(outbox, eq(outbox.webhookId, webhooks.id))
      .groupBy(webhooks.id),
  );
  const items = page.items.map(({ encryptedHeaders, ...row }) => ({
    ...row,
    headerNames: Object.keys(headersOf(context, encryptedHeaders)),
  }));
  return { ...page, items };
}

export function webhookFeature(api: Api, context: Context): void {
  const { db, config, secrets } = context;
  api.job("send-webhooks", 2000, () => drainOutbox(context));

  async function readWebhook(id: string): Promise<Webhook> {
    return found((await listWebhooks(context, { limit: 1 }, eq(webhooks.id, id))).items, "webhook");
  }

  api.list("GET /webhooks", ({ query }) => listWebhooks(context, query));

  api.route("POST /webhooks", async ({ actor, body: { url, headers, ...fields } }) => {
    const { host, hostname, username, password } = new URL(url);
    if (username || password)
      throw invalid(
        "A user name or password in the URL is not sent. Remove it, and give an Authorization header instead.",
      );
    if (!config.AMBIT_WEBHOOKS_ALLOW_LOCAL && (hostname === "localhost" || isLocalAddress(hostname)))
      throw new ApiError(400, "local-address", LOCAL_REFUSAL);
    const secret = `whsec_${randomBytes(32).toString("base64")}`;
    const id = randomUUID();
    await audited(context, actor, async ({ tx, audit }) => {
      await tx.insert(webhooks).values({
        ...fields,
        id,
        host,
        encryptedUrl: secrets.encrypt(url),
        encryptedSecret: secrets.encrypt(secret),
        encryptedHeaders: secrets.encrypt(JSON.stringify(headers)),
        auditSequence: latestAuditEvent,
      });
      audit("webhook.created", fields.name, { ...fields, host, headerNames: Object.keys(headers) });
    });
    return { ...(await readWebhook(id)), secret };
  });

  api.route("PATCH /webhooks/:id", async ({ actor, params: { id }, body: { headers, ...fields } }) => {
    await audited(context, actor, async ({ tx, audit }) => {
      const { name } = await updateRow(tx, webhooks, id, "webhook", {
        ...fields,
        encryptedHeaders: headers && secrets.encrypt(JSON.stringify(headers)),
        auditSequence: sql`case when ${wantsAudit} then ${webhooks.auditSequence} else ${latestAuditEvent} end`,
      });
      await retryNow(tx, id);
      audit("webhook.changed", name, { ...fields, headerNames: headers && Object.keys(headers) });
    });
    return readWebhook(id);
  });

  api.route("POST /webhooks/:id/test", async ({ params: { id } }) => {
    const webhook = await readRow(db, webhooks, id, "webhook");
    const notice = { event: "test", summary: "This is a test message from Ambit.", page: "/" } as const;
    const error = await withReceiver(context, webhook, (send) =>
      send({ id: randomUUID(), at: new Date(), notice }),
    );
    if (error === null) await retryNow(db, id);
    return { delivered: error === null, error };
  });

  api.route("DELETE /webhooks/:id", ({ actor, params: { id } }) =>
    audited(context, actor, async ({ tx, audit }) => {
      const { name, host } = await deleteRow(tx, webhooks, id, "webhook");
      audit("webhook.deleted", name, { host });
    }),
  );
}
