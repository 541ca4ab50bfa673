import * as z from "zod";
import { ownerSchema } from "../owner.ts";
import { clientId, digest, groupName, name, platform, timestamp } from "../primitives.ts";
import { proofSchema, verdictSchema } from "../release.ts";
import { accountReportSchema, installationSchema, skillSchema, usageSchema } from "../report.ts";
import { gateNames, gateStates } from "../vocabulary.ts";
import { done, pageOf, type RouteContracts, seenOf, uuidParams } from "./contract.ts";
import { occurrenceSchema } from "./findings.ts";
import { checkState, contentId, fleetQuery, launchReview } from "./fleet-terms.ts";

/** `waiting` has enrolled and sent no report yet. `stale` has not checked in for three days, and `retired` for `retireDays`. */ import { clientStatesSchema } from "./rollout.ts";

export const deviceStatus = z.enum(["active", "waiting", "stale", "retired", "revoked"]);

export const deviceSchema = z.object({
  id: z.uuid(),
  hostname: z.string(),
  /** The email address of the person who uses it. */
  owner: z.string().nullable(),
  platform,
  group: groupName,
  status: deviceStatus,
  /** A scan stopped early or could not read a source, so there may be more than is shown. */
  partial: z.boolean(),
  /** Why its latest report was refused. All that is shown of it is then from an earlier one. */
  refusal: z.string().nullable(),
  accounts: z.array(z.string()),
  servers: z.int(),
  serial: z.string().nullable(),
  reporterVersion: z.string().nullable(),
  enrolledAt: timestamp,
  lastSeenAt: timestamp.nullable(),
  /** When its report last changed. */
  reportedAt: timestamp.nullable(),
});
export type Device = z.infer<typeof deviceSchema>;

export const placedInstallationSchema = installationSchema.extend({
  serverId: contentId,
  serverKey: z.string(),
  launchId: contentId,
  review: launchReview,
});
export type PlacedInstallation = z.infer<typeof placedInstallationSchema>;

const judgementSchema = verdictSchema.extend({ enforced: z.boolean(), fix: z.string().optional() });

export const accountDetailSchema = accountReportSchema.extend({
  servers: z.array(
    placedInstallationSchema.extend({
      /** Under the group's release; null before the first. Not `enforced`: the client cannot be made to obey it. */
      verdict: judgementSchema.nullable(),
      /** The same in each client of `alsoLoadedBy`. */
      otherVerdicts: z.array(judgementSchema.extend({ client: clientId })),
      /** Its digest differs from the approved one. */
      drift: z.boolean(),
      /** Allowed in each client that loads it, with no drift and no unaccepted `launch-override`. Null before the first release. */
      compliant: z.boolean().nullable(),
    }),
  ),
  skills: z.array(skillSchema.extend({ id: contentId })),
  findings: z.array(occurrenceSchema),
  checklist: z.array(z.object({ id: z.string(), title: z.string(), state: checkState, reason: z.string() })),
  usage: z.array(usageSchema.omit({ account: true })),
});
export type AccountDetail = z.infer<typeof accountDetailSchema>;

export const deviceDetailSchema = deviceSchema.extend({
  accounts: z.array(accountDetailSchema),
  /** As the device last sent it. */
  proof: proofSchema.extend({ clients: clientStatesSchema }).nullable(),
  /** The release that its group has now. */
  release: z.int().nullable(),
  /** Devices with the same serial number, or split from the same image. */
  twins: z.array(
    z.object({ id: z.uuid(), hostname: z.string(), relation: z.enum(["same serial", "clone"]) }),
  ),
});
export type DeviceDetail = z.infer<typeof deviceDetailSchema>;

/** An account on a device. All the accounts of one owner are one person. */
export const accountRowSchema = z.object({
  account: z.string(),
  hostname: z.string(),
  owner: z.string().nullable(),
  deviceId: z.uuid(),
  platform,
  group: groupName,
  status: deviceStatus,
  lastSeenAt: timestamp.nullable(),
  /** Those that the `server`, `launch` or `digest` filter matched. */
  installations: z.array(placedInstallationSchema),
  /** Those that the `finding` filter matched. */
  findings: z.array(occurrenceSchema),
});
export type AccountRow = z.infer<typeof accountRowSchema>;

/** Shared by devices and accounts. Filters combine, and those on what an account has must hold for one account. */
export const deviceFilterSchema = fleetQuery.extend({
  platform: platform.optional(),
  status: deviceStatus.optional(),
  /** Neither revoked nor retired, like the devices in a group's count. */
  counted: z.stringbool().optional(),
  partial: z.stringbool().optional(),
  /** Its latest report was refused. */
  refused: z.stringbool().optional(),
  server: contentId.optional(),
  launch: contentId.optional(),
  /** Of an image, an artifact or a skill. */
  digest: digest.optional(),
  finding: contentId.optional(),
  /** The id of an advisory that affects them. */
  advisory: name.optional(),
  /** The id of an advisory that may affect them, since their version is unknown. */
  possibleAdvisory: name.optional(),
  skill: contentId.optional(),
  /** A connector's name, from `GET /usage/connectors`. */
  connector: name.optional(),
  client: clientId.optional(),
  /** A cell of the heat map, with `client`. Either of the two may be left out. */
  gate: z.enum(gateNames).optional(),
  gateState: z.enum(gateStates).optional(),
  /** Has a client with none of its four gates closed. */
  exposed: z.stringbool().optional(),
  /** The id of a point of the checklist. `checkState` is `fail` unless given. */
  check: name.optional(),
  checkState: checkState.optional(),
});
export type DeviceFilter = z.infer<typeof deviceFilterSchema>;

const moveSchema = z.strictObject({ ids: z.array(z.uuid()).min(1).max(5000), group: groupName });
/** A sentence for each deny that the devices hold and the group lacks. */
const movePreviewSchema = z.object({ liftedDenies: z.array(z.string()) });
const moveConsent = {
  /** Needed when a move lifts a deny; without it the answer is 409 `confirmation-needed`, which names each. */
  confirm: z.boolean().optional(),
  ...seenOf(movePreviewSchema),
};

export const deviceRoutes = {
  "GET /devices": {
    summary: "List devices; `q` searches host names, serial numbers, owners and account names",
    access: "viewer",
    query: deviceFilterSchema.extend({
      sort: z.enum(["hostname", "newest", "longest-unseen"]).default("hostname"),
    }),
    response: pageOf(deviceSchema),
  },
  "GET /accounts": {
    summary: "List the accounts of the people behind any count, by host name",
    access: "viewer",
    query: deviceFilterSchema,
    response: pageOf(accountRowSchema),
  },
  "GET /devices/:id": {
    summary: "Show a device with all that it reported",
    access: "viewer",
    params: uuidParams,
    response: deviceDetailSchema,
  },
  "PATCH /devices/:id": {
    summary: "Move a device to a group, or set its owner",
    access: "admin",
    params: uuidParams,
    /** Either value of `owner` outranks what the device says from then on. */
    body: z.strictObject({ group: groupName, owner: ownerSchema.nullable(), ...moveConsent }).partial(),
    response: deviceSchema,
  },
  "POST /devices/move": {
    summary: "Move several devices to a group",
    access: "admin",
    body: moveSchema.extend(moveConsent),
    response: movePreviewSchema.partial().extend({ moved: z.int() }),
  },
  "POST /devices/move/preview": {
    summary: "Name the denies that devices would lose by a move",
    access: "viewer",
    body: moveSchema,
    response: movePreviewSchema,
  },
  "POST /devices/:id/revoke": {
    summary: "Refuse a device's credential and leave it out of every count; its page stays",
    access: "admin",
    params: uuidParams,
    response: deviceSchema,
  },
  "DELETE /devices/:id": {
    summary: "Delete a device and all its data",
    access: "admin",
    params: uuidParams,
    response: done,
  },
} satisfies RouteContracts;
