import * as z from "zod";
import { findingCodes } from "../finding-codes.ts";
import { clientId, text, timestamp } from "../primitives.ts";
import { findingSchema } from "../report.ts";
import { severities } from "../vocabulary.ts";
import { pageOf, type RouteContracts } from "./contract.ts";
import { contentId, contentParams, fleetQuery, people } from "./fleet-terms.ts";

const findingStatus = z.enum(["open", "accepted", "closed"]);

/** Every occurrence of one cause. `GET /accounts?finding=ID` lists them with their evidence. */
export const fleetFindingSchema = z.object({
  id: contentId,
  code: z.enum(findingCodes),
  severity: z.enum(severities),
  title: z.string(),
  /** A variable, setting, advisory id, tool, skill or kind of file. */
  subject: z.string().nullable(),
  /** The server's name, when the finding is about one. */
  server: z.string().nullable(),
  serverId: contentId.nullable(),
  /** Set when the finding is about a client's own settings. */
  client: clientId.nullable(),
  /** `closed`: nobody has it any more. An expired acceptance makes it `open` again. */
  status: findingStatus,
  people,
  /** Set for what the service works out itself: advisories, drift, relaunches, known-bad skills and tools. */
  evidence: z.string().nullable(),
  why: z.string(),
  fix: z.string(),
  firstSeenAt: timestamp,
  lastSeenAt: timestamp,
  acceptance: z
    .object({ reason: z.string(), by: z.string(), at: timestamp, expiresAt: timestamp })
    .nullable(),
});
export type FleetFinding = z.infer<typeof fleetFindingSchema>;

/** A finding on one account, with the id of the fleet's finding that it is an occurrence of. */
export const occurrenceSchema = findingSchema.extend({
  subject: z.string().optional(),
  evidence: z.string(),
  id: contentId,
  title: z.string(),
  accepted: z.boolean(),
});
export type Occurrence = z.infer<typeof occurrenceSchema>;

export const findingRoutes = {
  "GET /findings": {
    summary: "List findings, grouped by cause and ranked by people affected",
    access: "viewer",
    query: fleetQuery.extend({
      status: z.enum([...findingStatus.options, "all"]).default("open"),
      code: z.enum(findingCodes).optional(),
      severity: z.enum(severities).optional(),
      server: contentId.optional(),
      /** Exact, such as an advisory's id. */
      subject: text.optional(),
      sort: z.enum(["people", "severity", "newest"]).default("people"),
    }),
    response: pageOf(fleetFindingSchema),
  },
  "GET /findings/:id": {
    summary: "Show a finding",
    access: "viewer",
    params: contentParams,
    response: fleetFindingSchema,
  },
  "PUT /findings/:id/acceptance": {
    summary: "Accept a finding for the whole fleet until a date",
    access: "approver",
    params: contentParams,
    body: z.strictObject({
      reason: text.trim().min(1, "Say why the risk is acceptable"),
      expiresAt: timestamp,
    }),
    response: fleetFindingSchema,
  },
  "DELETE /findings/:id/acceptance": {
    summary: "Open an accepted finding again",
    access: "approver",
    params: contentParams,
    response: fleetFindingSchema,
  },
} satisfies RouteContracts;
