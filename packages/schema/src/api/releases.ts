import * as z from "zod";
import { clientId, groupName, platform, text, timestamp } from "../primitives.ts";
import { coverageNoteSchema } from "../release.ts";
import { launchSchema } from "../report.ts";
import { ruleSchema } from "../rule.ts";
import { done, type ErrorBody, pageOf, pageQuery, type RouteContracts, uuidParams } from "./contract.ts";
import { pathsVary } from "./fleet-terms.ts";
import { strictRuleInputSchema } from "./rules.ts";

const groups = z.array(groupName).min(1).max(200);

/** Absent `groups` means every group. */
const publishSchema = z.strictObject({ groups: groups.optional() });

const promoteSchema = z.strictObject({
  from: groupName,
  /** Absent: every other group. */
  groups: groups.optional(),
  /** Also carry over mode and hardening, into the release and the draft. Only an admin can change them this way. */
  settings: z.boolean().default(true),
});

const rollbackSchema = z.strictObject({
  /** Each group gets what it had just after this release; 0 is before any. Absent: undo the latest release. */
  to: z.int32().nonnegative().optional(),
  groups: groups.optional(),
});

const emergencyDenySchema = z.strictObject({
  rules: z
    .array(strictRuleInputSchema.extend({ action: z.literal("deny").default("deny") }))
    .min(1)
    .max(500),
});

/** What a release would do. Each kind has its own route to release it, with the same fields. */
export const releaseChangeSchema = z.discriminatedUnion("kind", [
  publishSchema.extend({ kind: z.literal("publish") }),
  promoteSchema.extend({ kind: z.literal("promote") }),
  rollbackSchema.extend({ kind: z.literal("rollback") }),
  emergencyDenySchema.extend({ kind: z.literal("emergency-deny") }),
]);
export type ReleaseChange = z.infer<typeof releaseChangeSchema>;

export const releaseOptionsSchema = z.object({
  note: text.optional(),
  /** Needed when the preview lists `confirmations`; without it the answer is 409 `confirmation-needed`. */
  confirm: z.boolean().optional(),
  /** The preview's. If anything has changed since, all but an emergency deny get 409 `release-conflict`. */
  fingerprint: z.string().max(128).optional(),
});
export type ReleaseOptions = z.infer<typeof releaseOptionsSchema>;

export const releaseKinds = ["publish", "promote", "rollback", "emergency-deny", "expiry"] as const;
export type ReleaseKind = (typeof releaseKinds)[number];

export const ruleChangeSchema = z.object({
  change: z.enum(["added", "changed", "removed"]),
  rule: ruleSchema,
  before: ruleSchema.optional(),
  groups: z.array(groupName),
});
export type RuleChange = z.infer<typeof ruleChangeSchema>;

export const fileChangeSchema = z.object({
  change: z.enum(["added", "changed", "removed"]),
  client: clientId,
  file: z.string(),
  /** The same change applies to each of these groups on each of these platforms. */
  groups: z.array(groupName),
  platforms: z.array(platform),
  /** Unified diff, from the first `@@` line. Null when the answer grew too long: ask `POST /releases/diff`. */
  diff: z.string().nullable(),
});
export type FileChange = z.infer<typeof fileChangeSchema>;

const ruleCountsSchema = z.object({ added: z.int(), changed: z.int(), removed: z.int() });

export const releaseContentsSchema = z.object({
  /** Only the groups that change. */
  groups: z.array(
    z.object({
      name: groupName,
      previousRelease: z.int().nullable(),
      /** Changes other than to rules: `mode`, `delivery`, `automaticGuard`, `hardening.<key>`, `reporterPaths.<platform>`, `callPolicies.<name>`, `needs.<server>`, `pins.<server>`. */
      settings: z.array(z.object({ setting: z.string(), before: z.unknown(), after: z.unknown() })),
    }),
  ),
  ruleCounts: ruleCountsSchema,
  /** The first 500. */
  rules: z.array(ruleChangeSchema),
  files: z.array(fileChangeSchema),
  /** The first 500, those about changed rules first. */
  notes: z.array(coverageNoteSchema),
});
export type ReleaseContents = z.infer<typeof releaseContentsSchema>;

/** `switches`: the plain launch is no longer allowed, and the guarded one is. */
/** `changes`: the server still loads, but without the person's own variables and headers. */
export const impactEffects = ["loses", "switches", "changes", "gains"] as const;
export type ImpactEffect = (typeof impactEffects)[number];

export const impactRowSchema = launchSchema.extend({
  effect: z.enum(impactEffects),
  serverKey: z.string(),
  name: z.string(),
  client: clientId,
  /** False when the client cannot enforce it, so that only the dashboard's verdict changes. */
  enforced: z.boolean(),
  reason: z.string(),
  groups: z.array(groupName),
  installations: z.int(),
  pathsVary,
});
export type ImpactRow = z.infer<typeof impactRowSchema>;

const effectCounts = { loses: z.int(), switches: z.int(), changes: z.int(), gains: z.int() };

export const impactSchema = z.object({
  /** Active installations in the groups that change. */
  installations: z.int(),
  /** Installations whose client will enforce the change. `unenforced` ones become blocked in name only. */
  totals: z.object({ ...effectCounts, unenforced: z.int() }),
  /** The same, in distinct accounts. */
  people: z.object({ ...effectCounts, unenforced: z.int() }),
  clients: z.array(z.object({ client: clientId, ...effectCounts, unenforced: z.int() })),
  /** The 200 with the most installations, losses first. */
  items: z.array(impactRowSchema),
  moreItems: z.int(),
});
export type Impact = z.infer<typeof impactSchema>;

export const releasePreviewSchema = releaseContentsSchema.extend({
  /** False: releasing would answer 409 `nothing-changed`. */
  changed: z.boolean(),
  fingerprint: z.string(),
  impact: impactSchema,
  /** Why `confirm: true` is needed, as sentences. Empty when it is not. */
  confirmations: z.array(z.string()),
  needsSecondPerson: z.boolean(),
});
export type ReleasePreview = z.infer<typeof releasePreviewSchema>;

export const affectedPersonSchema = z.object({
  effect: z.enum(impactEffects),
  enforced: z.boolean(),
  deviceId: z.string(),
  hostname: z.string(),
  owner: z.string().nullable(),
  account: z.string(),
  group: groupName,
  client: clientId,
  name: z.string(),
  serverKey: z.string(),
});
export type AffectedPerson = z.infer<typeof affectedPersonSchema>;

export const releaseSchema = z.object({
  number: z.int(),
  kind: z.enum(releaseKinds),
  note: z.string(),
  groups: z.array(groupName),
  /** The groups that still have this release. */
  currentIn: z.array(groupName),
  ruleCounts: ruleCountsSchema,
  createdBy: z.string(),
  /** The second person, where one was needed. */
  approvedBy: z.string().nullable(),
  createdAt: timestamp,
});
export type Release = z.infer<typeof releaseSchema>;

/** A release that waits for a second person. Its content is frozen. */
export const proposalSchema = z.object({
  id: z.uuid(),
  kind: z.enum(releaseKinds),
  note: z.string(),
  groups: z.array(groupName),
  createdBy: z.string(),
  createdAt: timestamp,
  /** The caller proposed it, and so cannot approve it. */
  own: z.boolean(),
  /** One of its groups has had a release since, so it can only be withdrawn. */
  outdated: z.boolean(),
});
export type Proposal = z.infer<typeof proposalSchema>;

export const releaseOutcomeSchema = z.discriminatedUnion("status", [
  releaseSchema.extend({ status: z.literal("released") }),
  proposalSchema.extend({ status: z.literal("proposed") }),
]);
export type ReleaseOutcome = z.infer<typeof releaseOutcomeSchema>;

/** A change to come, a past release by its number, or a proposal by its id. */
export const releaseSubjectSchema = z.discriminatedUnion("kind", [
  ...releaseChangeSchema.options,
  z.object({ kind: z.literal("release"), number: z.int32().positive() }),
  z.object({ kind: z.literal("proposal"), id: z.uuid() }),
]);
export type ReleaseSubject = z.infer<typeof releaseSubjectSchema>;

export const signingKeySchema = z.object({
  number: z.int(),
  publicKey: z.string(),
  fingerprint: z.string(),
  /** The key that signs now. The private halves of the others are destroyed. */
  current: z.boolean(),
  createdAt: timestamp,
});
export type SigningKeyRecord = z.infer<typeof signingKeySchema>;

const previewRequestSchema = z.strictObject({ change: releaseSubjectSchema.default({ kind: "publish" }) });

export type PreviewLine =
  { progress: number } | { preview: ReleasePreview } | (ErrorBody & { status: number });

export const releaseRoutes = {
  "GET /releases": {
    summary: "List releases, newest first",
    access: "viewer",
    query: pageQuery.extend({ group: groupName.optional() }),
    response: pageOf(releaseSchema),
  },
  "GET /releases/unlisted": {
    summary:
      "List the groups that have launches which a server rule decides, and which their MDM's files lack",
    access: "viewer",
    response: z.object({
      items: z.array(
        z.object({
          group: groupName,
          /** The installations that a new release would let load, and those that it would stop. */
          allowed: z.int(),
          denied: z.int(),
        }),
      ),
    }),
  },
  "GET /releases/:number": {
    summary: "Show a release and what it changed",
    access: "viewer",
    params: z.object({ number: z.coerce.number().pipe(z.int32().positive()) }),
    response: releaseSchema.extend({ contents: releaseContentsSchema }),
  },
  "POST /releases/preview": {
    summary: "Show what a release would change, and for whom",
    access: "viewer",
    body: previewRequestSchema,
    response: releasePreviewSchema,
  },
  "POST /releases/preview/stream": {
    summary: "The same as JSON lines: `{progress}` from 0 to 1, and last `{preview}` or `{error}`",
    access: "viewer",
    body: previewRequestSchema,
  },
  "POST /releases/preview/people": {
    summary: "List the people whom a release would affect; `limit` counts people, who may have several rows",
    access: "viewer",
    body: pageQuery.extend({
      change: releaseSubjectSchema.default({ kind: "publish" }),
      effect: z.enum(impactEffects).optional(),
      serverKey: text.optional(),
      client: clientId.optional(),
    }),
    response: pageOf(affectedPersonSchema),
  },
  "GET /releases/preview/people": {
    summary: "List the people whom publishing the draft would affect, to export and notify them",
    access: "viewer",
    query: pageQuery.extend({
      /** Separated by commas. Absent: every group. */
      groups: z
        .string()
        .transform((names) => names.split(","))
        .pipe(groups)
        .optional(),
    }),
    response: pageOf(affectedPersonSchema),
  },
  "POST /releases/diff": {
    summary: "Show the whole diff of one file",
    access: "viewer",
    body: z.object({
      change: releaseSubjectSchema,
      group: groupName,
      platform,
      client: clientId,
      file: z.string().max(128),
    }),
    response: z.object({ diff: z.string() }),
  },
  "POST /releases": {
    summary: "Publish the draft",
    access: "approver",
    body: publishSchema.extend(releaseOptionsSchema.shape),
    response: releaseOutcomeSchema,
  },
  "POST /releases/promote": {
    summary: "Give other groups what one group has released",
    access: "approver",
    body: promoteSchema.extend(releaseOptionsSchema.shape),
    response: releaseOutcomeSchema,
  },
  "POST /releases/rollback": {
    summary: "Release earlier content again",
    access: "approver",
    body: rollbackSchema.extend(releaseOptionsSchema.shape),
    response: releaseOutcomeSchema,
  },
  "POST /releases/emergency-deny": {
    summary: "Release deny rules at once, without the rest of the draft or a second person",
    access: "approver",
    body: emergencyDenySchema.extend(releaseOptionsSchema.shape),
    response: releaseOutcomeSchema,
  },
  "GET /release-proposals": {
    summary: "List the releases that wait for a second person",
    access: "viewer",
    response: pageOf(proposalSchema),
  },
  "POST /release-proposals/:id/approve": {
    summary: "Release what someone else proposed",
    access: "approver",
    params: uuidParams,
    response: releaseOutcomeSchema,
  },
  "DELETE /release-proposals/:id": {
    summary: "Withdraw or turn down a proposal",
    access: "approver",
    params: uuidParams,
    response: done,
  },
  "GET /signing-keys": {
    summary: "List the release signing keys, newest first",
    access: "viewer",
    response: pageOf(signingKeySchema),
  },
  "POST /signing-keys/rotate": {
    summary: "Sign with a new key, which enrolled devices accept by the old key's endorsement",
    access: "admin",
    response: signingKeySchema,
  },
} satisfies RouteContracts;
