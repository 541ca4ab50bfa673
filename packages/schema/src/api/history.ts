import * as z from "zod";
import { clientId, groupName, name, text, timestamp } from "../primitives.ts";
import { pageOf, pageQuery, type RouteContracts } from "./contract.ts";
import { deviceStatus } from "./devices.ts";
import { contentId, people } from "./fleet-terms.ts";

/** An unbroken time in which one account had one version of a server in one client. */
export const historyItemSchema = z.object({
  account: z.string(),
  hostname: z.string(),
  owner: z.string().nullable(),
  client: clientId,
  /** As the launch names it, or else as the launcher's cache held it. Null when neither showed it. */
  version: z.string().nullable(),
  firstSeenAt: timestamp,
  /** When a report first lacked it. It stays null on a device that was retired or revoked while it had the server. */
  removedAt: timestamp.nullable(),
  deviceId: z.uuid(),
  deviceStatus,
  group: groupName,
  server: z.string(),
  /** The key that was looked for, which `version` is of. It is not `server` for a bridge or another package in the launch. */
  matched: z.string(),
  /** False when the version may not be one of those asked for, or when Ambit cannot be sure that the launch runs it. */
  certain: z.boolean(),
  /** Whether the launcher's cache holds this version. `present until removal` means that no reporter has looked since. */
  cache: z.enum(["present", "cleared", "present until removal", "unknown"]),
  /** The names of the secrets that the server was given: variables, headers, and what was written in its launch. */
  secrets: z.array(z.string()),
  /** The other variables that it was given, whose names do not say that they are secret. */
  otherVariables: z.array(z.string()),
  /** What a local server could read in that time. */
  credentialFiles: z.array(z.string()),
  exportedVariables: z.array(z.string()),
});
export type HistoryItem = z.infer<typeof historyItemSchema>;

/** A server, or some versions of it, or all that an advisory affects. */
export const incidentSubjectSchema = z
  .object({
    /** A `key` of `GET /servers`. */
    server: z.string().optional(),
    versions: text.optional(),
    advisory: name.optional(),
  })
  .refine(
    ({ server, advisory }) => (server === undefined) !== (advisory === undefined),
    "Give either server or advisory",
  )
  .refine(
    ({ server, versions }) => server !== undefined || versions === undefined,
    "Give versions only with server",
  );
export type IncidentSubject = z.infer<typeof incidentSubjectSchema>;

export const incidentSchema = z.object({
  title: z.string(),
  /** The servers that somebody has or had. For a bridge or a second package, those whose launches name it. */
  servers: z.array(z.object({ id: contentId, key: z.string() })),
  /** Everyone who has or had it, on any device that was not deleted. */
  everyone: z.int(),
  /** Of those: who has it now, who had it when their device was retired or revoked, and who has removed it. */
  present: people,
  unconfirmed: z.int(),
  removed: z.int(),
  withoutOwner: z.int(),
});
export type Incident = z.infer<typeof incidentSchema>;

export const timelineEventSchema = z.object({
  at: timestamp,
  event: z.string(),
  by: z.string().nullable(),
  detail: z.string(),
});
export type TimelineEvent = z.infer<typeof timelineEventSchema>;

export const historyRoutes = {
  "GET /history": {
    summary:
      "List who has or had a server or an advisory's versions, and what to rotate; `limit` counts people",
    access: "viewer",
    query: incidentSubjectSchema.safeExtend(pageQuery.shape),
    response: pageOf(historyItemSchema),
  },
  "GET /incident": {
    summary: "Count who has or had a server or an advisory's versions",
    access: "viewer",
    query: incidentSubjectSchema,
    response: incidentSchema,
  },
  "GET /incident/timeline": {
    summary: "List what happened and what was done about it, oldest first",
    access: "viewer",
    query: incidentSubjectSchema,
    response: pageOf(timelineEventSchema),
  },
} satisfies RouteContracts;
