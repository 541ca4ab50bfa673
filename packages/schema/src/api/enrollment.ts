import * as z from "zod";
import { groupName, name, timestamp } from "../primitives.ts";
import { DEFAULT_GROUP } from "../vocabulary.ts";
import { done, pageOf, pageQuery, type RouteContracts, uuidParams } from "./contract.ts";

export const enrollmentTokenSchema = z.object({
  id: z.uuid(),
  name: z.string(),
  /** Where the devices that it enrols are put. */
  group: groupName,
  status: z.enum(["active", "expired", "used up", "revoked"]),
  uses: z.int(),
  maxUses: z.int().nullable(),
  expiresAt: timestamp,
  createdAt: timestamp,
  createdBy: z.string(),
});
export type EnrollmentToken = z.infer<typeof enrollmentTokenSchema>;

export const enrollmentRoutes = {
  "GET /enrollment-tokens": {
    summary: "List enrolment tokens, newest first",
    access: "admin",
    query: pageQuery,
    response: pageOf(enrollmentTokenSchema),
  },
  "POST /enrollment-tokens": {
    summary: "Create an enrolment token; it is shown once",
    access: "admin",
    body: z.strictObject({
      name: name.default(""),
      group: groupName.default(DEFAULT_GROUP),
      expiresInDays: z.int().min(1).max(365).default(30),
      /** Absent: any number of devices. */
      maxUses: z.int32().positive().optional(),
    }),
    response: enrollmentTokenSchema.extend({ token: z.string() }),
  },
  "DELETE /enrollment-tokens/:id": {
    summary: "Revoke an enrolment token; the devices that it enrolled carry on",
    access: "admin",
    params: uuidParams,
    response: done,
  },
} satisfies RouteContracts;
