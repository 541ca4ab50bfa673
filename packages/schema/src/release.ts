import * as z from "zod";
import { callPolicySchema, guardPolicySchema, needsSchema, toolPinSchema } from "./guard.ts";
import { hardeningSchema } from "./hardening.ts";
import { clientId, digest, groupName, path, platform, text, timestamp } from "./primitives.ts";
import { launchSchema } from "./report.ts";
import { ruleSchema } from "./rule.ts";
import { deliveries, enforcements, modes, proofStates } from "./vocabulary.ts";

/** A finding that would keep a server rule from covering a launch, and that an approver has accepted. */
export const acceptanceSchema = z.object({
  server: z.string(),
  code: z.string(),
  subject: z.string().optional(),
  expiresAt: timestamp,
});
export type Acceptance = z.infer<typeof acceptanceSchema>;

/** A launch as someone has it in a client, with the rule that decides it. */
export const spellingSchema = launchSchema.extend({
  /** Absent when no rule covers it. */
  ruleId: z.string().optional(),
  client: clientId,
  name: z.string(),
  /** The plugin that brings it, as its client names that. */
  plugin: z.string().optional(),
  /** No rule covers it as it is written, but the launch prefix starts it pinned or behind the relay. */
  isMendedAtStart: z.boolean().optional(),
  /** Someone has a launch with another outcome under this name, so a client cannot go by the name. */
  isNameShared: z.boolean().optional(),
  /** It is denied, and in another project the same command starts a server that is not. */
  isCommandShared: z.boolean().optional(),
  /** It holds somebody's login, so the files that a whole group is sent must not. */
  hasLogin: z.boolean().optional(),
});
export type Spelling = z.infer<typeof spellingSchema>;

/** Everything that one group's files are compiled from. A release stores one per group. */
export const groupPolicySchema = z.object({
  mode: z.enum(modes),
  delivery: z.enum(deliveries),
  rules: z.array(ruleSchema),
  hardening: hardeningSchema,
  callPolicies: z.array(callPolicySchema),
  /** By server key, for guarded servers. */
  needs: z.record(z.string(), needsSchema),
  /** By server key, for guarded servers. */
  pins: z.record(z.string(), z.array(toolPinSchema)),
  /** Where `ambit` is installed, when that is not the platform's usual place. */
  reporterPaths: z.partialRecord(platform, path),
  /** Under `reporter` delivery, devices put the guard in their clients' path. Absent: off. */
  automaticGuard: z.boolean().optional(),
  acceptances: z.array(acceptanceSchema).optional(),
  /** The allowlist holds for plugins' servers too. Absent from a policy that was previewed without that. */
  restrictsPlugins: z.boolean().optional(),
  /** Most used first. Under `mdm` delivery they are the group's; under `reporter` each device adds its own. */
  spellings: z.partialRecord(platform, z.array(spellingSchema)).optional(),
});
export type GroupPolicy = z.infer<typeof groupPolicySchema>;

export const policyFileSchema = z.object({
  client: clientId,
  /** The download name, such as `managed-settings.json`. */
  file: z.string(),
  /** Where it goes on a device. Absent for a file that is only downloaded, such as a list to paste. */
  path: path.optional(),
  content: z.string(),
});
export type PolicyFile = z.infer<typeof policyFileSchema>;

/** What a client gets instead of a rule that it cannot express. */
export const coverageNoteSchema = z.object({
  client: clientId,
  ruleId: z.string().optional(),
  enforcement: z.enum(enforcements),
  message: z.string(),
});
export type CoverageNote = z.infer<typeof coverageNoteSchema>;

export const verdictSchema = z.object({
  verdict: z.enum(["allowed", "blocked"]),
  reason: z.string(),
  /** The rule that decides it. Absent when the lack of a rule does. */
  ruleId: z.string().optional(),
});
export type Verdict = z.infer<typeof verdictSchema>;

/** One group's release for one platform, as a device holds it. */
export const deviceReleaseSchema = z.object({
  format: z.literal(1),
  number: z.int().positive(),
  group: groupName,
  platform,
  mode: z.enum(modes),
  delivery: z.enum(deliveries),
  rules: z.array(ruleSchema),
  files: z.array(policyFileSchema),
  guard: guardPolicySchema,
  acceptances: groupPolicySchema.shape.acceptances,
  /** By client, the `settingsDigest` of each file of the group's recent releases, which are not to be taken for edits. */
  earlier: z.record(z.string(), z.array(z.string())).optional(),
  /** With the rules, what a device compiles its own files from. Absent: it takes `files` as they are. */
  settings: groupPolicySchema
    .pick({ hardening: true, reporterPaths: true, restrictsPlugins: true, automaticGuard: true })
    .extend({
      /** The `REPORTER_CAPABILITY` that compiling them takes. */
      capability: z.int(),
    })
    .optional(),
});
export type DeviceRelease = z.infer<typeof deviceReleaseSchema>;

/**
 * Binds a release to one device. Order is by `effectiveAt`, not by number, so that a move to a group with an
 * earlier release is accepted and a replay is not.
 */
export const releaseStatementSchema = z.object({
  deviceId: z.string(),
  group: groupName,
  number: z.int().positive(),
  effectiveAt: timestamp,
  payloadDigest: z.string(),
});
export type ReleaseStatement = z.infer<typeof releaseStatementSchema>;

export const signedReleaseSchema = z.object({
  /** A `DeviceRelease` as JSON. */
  payload: z.string(),
  /** A `ReleaseStatement` as JSON. */
  statement: z.string(),
  /** Ed25519 over `statement`, by the last key of the chain. Base64. */
  signature: z.string(),
  /** Every signing key, oldest first. Each but the first is signed by the one before it. */
  keys: z
    .array(z.object({ publicKey: z.string(), endorsement: z.string().optional() }))
    .min(1)
    .max(1000),
});
export type SignedRelease = z.infer<typeof signedReleaseSchema>;

/** What a device found on its own disk, held against the release that it has. */
export const proofSchema = z.object({
  release: z.int32().positive().nullable(),
  /** Whose files were proved: one release gives each group its own. */
  group: groupName.optional(),
  /** The release's `payloadDigest`, since a number can be used again after a restore. */
  digest: digest.optional(),
  clients: z
    .array(z.object({ client: clientId, state: z.enum(proofStates), detail: text.optional() }))
    .max(64),
  /** Whether `ambit` is at the path that guarded launches name. */
  hasGuard: z.boolean(),
  /** Present where the release asks for it. With `partial`, the detail says what is left out. */
  automaticGuard: z
    .object({
      state: z.enum(["on", "partial", "off"]),
      detail: text.optional(),
      /** Clients whose shared hook file could not be edited. */
      leftOut: z.array(clientId).max(64).optional(),
    })
    .optional(),
});
export type Proof = z.infer<typeof proofSchema>;
