import * as z from "zod";
import { name, timestamp } from "../primitives.ts";
import { done, pageOf, pageQuery, type RouteContracts, uuidParams } from "./contract.ts";

export const webhookEventSchema = z.enum(["server.new", "finding.critical", "drift", "request", "release"]);
export type WebhookEvent = z.infer<typeof webhookEventSchema>;

const format = z.enum(["json", "slack"]);

export const webhookSchema = z.object({
  id: z.uuid(),
  name: z.string(),
  /** The rest of the URL is often a secret, so it is not shown again. */
  host: z.string(),
  format,
  events: z.array(webhookEventSchema),
  waiting: z.int(),
  failed: z.int(),
  lastDeliveredAt: timestamp.nullable(),
  lastError: z.string().nullable(),
});
export type Webhook = z.infer<typeof webhookSchema>;

export const webhookRoutes = {
  "GET /webhooks": {
    summary: "List webhooks",
    access: "admin",
    query: pageQuery,
    response: pageOf(webhookSchema),
  },
  "POST /webhooks": {
    summary: "Add a webhook; its signing secret is shown once",
    access: "admin",
    body: z.object({
      name: name.trim().min(1),
      url: z.url({ protocol: /^https?$/ }).max(2048),
      format: format.default("json"),
      events: z
        .array(webhookEventSchema)
        .min(1)
        .max(5)
        .default([...webhookEventSchema.options]),
    }),
    response: webhookSchema.extend({ secret: z.string() }),
  },
  "POST /webhooks/:id/test": {
    summary: "Send a test message now",
    access: "admin",
    params: uuidParams,
    response: z.object({ delivered: z.boolean(), error: z.string().nullable() }),
  },
  "DELETE /webhooks/:id": {
    summary: "Remove a webhook",
    access: "admin",
    params: uuidParams,
    response: done,
  },
} satisfies RouteContracts;
