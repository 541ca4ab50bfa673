import * as z from "zod";
import { guardEventSchema, observedToolSchema } from "../guard.ts";
import { limits } from "../limits.ts";
import { ownerSchema } from "../owner.ts";
import { digest, groupName, name, platform, text, timestamp } from "../primitives.ts";
import { proofSchema, signedReleaseSchema } from "../release.ts";
import { installationSchema, reportSchema, usageSchema } from "../report.ts";
import { done, type RouteContracts } from "./contract.ts";

const machineSchema = z.object({ hostname: name.min(1), platform, serial: name.optional() });

export const enrollmentSchema = z.object({
  deviceId: z.uuid(),
  credential: z.string(),
  group: groupName,
  /** The release signing key, which the device pins. */
  publicKey: z.string(),
});
export type Enrollment = z.infer<typeof enrollmentSchema>;

export const checkInSchema = z.object({
  capability: z.int32().positive(),
  version: name,
  hostname: name.min(1),
  /**
   * Rises by one after each acknowledged check-in; a retry repeats it with the same `nonce`. A lower number, or the
   * same one with another nonce, comes from a copy of the machine and gets 409 `cloned-device`.
   */
  sequence: z.int32().positive(),
  nonce: z.string().max(64),
  reportHash: digest,
  proofHash: digest,
});
export type CheckIn = z.infer<typeof checkInSchema>;

export const checkInAnswerSchema = z.object({
  sendReport: z.boolean(),
  sendProof: z.boolean(),
  /** Opaque. It changes whenever the device should fetch its release, and is null before the first one. */
  releaseTag: z.string().nullable(),
  /** Opaque. It changes whenever one of the device's requests is answered. */
  requestsTag: z.string().nullable(),
  collectUsage: z.boolean(),
  /** Absent from an older service. */
  scanProtectedFolders: z.boolean().optional(),
});
export type CheckInAnswer = z.infer<typeof checkInAnswerSchema>;

export const deviceRequestSchema = z.object({
  /** Chosen on the device, so that a repeated upload is harmless. */
  id: z.uuid(),
  account: name,
  installation: installationSchema,
  reason: text.min(1),
});
export type DeviceRequest = z.infer<typeof deviceRequestSchema>;

export const requestAnswerSchema = z.object({
  id: z.uuid(),
  account: name,
  name,
  status: z.enum(["pending", "approved", "declined"]),
  answer: text.nullable(),
  /** The rule that approved it. */
  ruleId: z.string().nullish(),
  createdAt: timestamp,
});
export type RequestAnswer = z.infer<typeof requestAnswerSchema>;

export const activityUploadSchema = z.object({
  events: z.array(guardEventSchema).max(5000),
  tools: z.array(observedToolSchema).max(2000),
  /** Decisions that a full spool dropped, under an id that makes a repeated upload harmless. */
  losses: z.array(z.object({ id: z.string().min(8).max(64), count: z.int32().positive() })).max(1000),
});
export type ActivityUpload = z.infer<typeof activityUploadSchema>;

/** Bodies may be gzipped. 429 and 503 carry `Retry-After`. */
export const deviceProtocolRoutes = {
  "POST /device/enroll": {
    summary: "Trade an enrolment token for a device credential",
    access: "public",
    body: machineSchema.extend({
      token: z.string().max(256),
      owner: ownerSchema.optional(),
      /** The credential that this machine had until now. Its owner and requests then pass to the new device. */
      formerCredential: z.string().max(1024).optional(),
    }),
    response: enrollmentSchema,
  },
  "POST /device/split": {
    summary: "Give a cloned machine an identity of its own",
    access: "device",
    body: machineSchema,
    response: enrollmentSchema,
  },
  "PUT /device/owner": {
    summary: "Say who uses the device, unless an admin has",
    access: "device",
    body: z.object({ owner: ownerSchema }),
    response: done,
  },
  "POST /device/check-in": {
    summary: "Send hashes and learn what to upload or fetch",
    access: "device",
    body: checkInSchema,
    response: checkInAnswerSchema,
  },
  "PUT /device/report": {
    summary: "Upload a changed report",
    access: "device",
    body: z.object({ hash: digest, report: reportSchema }),
    response: done,
    bodyLimit: limits.reportBytes,
  },
  "PUT /device/proof": {
    summary: "Upload the state of the policy on disk",
    access: "device",
    body: z.object({ hash: digest, proof: proofSchema }),
    response: done,
  },
  "PUT /device/usage": {
    summary: "Upload call counts, where the organisation collects them",
    access: "device",
    body: z.object({ usage: z.array(usageSchema).max(limits.itemsPerAccount) }),
    response: done,
    bodyLimit: limits.reportBytes,
  },
  "GET /device/release": {
    summary: "Fetch the device's own signed release",
    access: "device",
    response: signedReleaseSchema,
  },
  "POST /device/requests": {
    summary: "Ask for a server to be approved",
    access: "device",
    body: deviceRequestSchema,
    response: done,
  },
  "GET /device/requests": {
    summary: "List the device's own requests with their answers",
    access: "device",
    response: z.object({ items: z.array(requestAnswerSchema) }),
  },
  "POST /device/activity": {
    summary: "Upload the guard's decisions and the tools that it saw",
    access: "device",
    body: activityUploadSchema,
    response: done,
    bodyLimit: limits.reportBytes,
  },
} satisfies RouteContracts;
