import * as z from "zod";
import { argument, digest, name, names, path, text, timestamp } from "./primitives.ts";
import { launchSchema } from "./report.ts";
import { transports } from "./vocabulary.ts";

const MAX_RULES = 1000;

/** What a server or skill needs to do its job: the capability matrix's editable columns. */
export const needsSchema = z.object({
  read: z.array(path).max(100).default([]),
  write: z.array(path).max(100).default([]),
  hosts: names.default([]),
  secrets: names.default([]),
  shell: z.boolean().default(false),
});
export type Needs = z.infer<typeof needsSchema>;

export const callRuleSchema = z.object({
  name: name.min(1),
  /** CEL. */
  condition: argument.min(1),
  action: z.enum(["allow", "deny", "monitor"]),
});
export type CallRule = z.infer<typeof callRuleSchema>;

export const callPolicySchema = z.object({
  name: name.min(1),
  rules: z.array(callRuleSchema).max(MAX_RULES),
});
export type CallPolicy = z.infer<typeof callPolicySchema>;

/** The approver's choices for one guarded server. */
export const guardOptionsSchema = z.object({
  sandbox: z.enum(["required", "off"]).default("required"),
  results: z.enum(["flag", "redact", "block"]).default("redact"),
});
export type GuardOptions = z.infer<typeof guardOptionsSchema>;

/** The approved digests of one tool. Several, since a server may describe it differently per credential. */
export const toolPinSchema = z.object({ tool: name, digests: z.array(digest).max(50) });
export type ToolPin = z.infer<typeof toolPinSchema>;

export const guardedServerSchema = z.object({
  name,
  ...launchSchema.shape,
  ...guardOptionsSchema.shape,
  transport: z.enum(transports),
  /** Values are literals or `${VAR}` references, never secrets. */
  env: z.record(name, text),
  headers: z.record(name, text),
  artifactDigest: digest.optional(),
  toolsDigest: digest.optional(),
  needs: needsSchema,
  /** Empty: observe and report. */
  pins: z.array(toolPinSchema).max(2000),
});
export type GuardedServer = z.infer<typeof guardedServerSchema>;

export const guardPolicySchema = z.object({
  servers: z.array(guardedServerSchema),
  policies: z.array(callPolicySchema),
});
export type GuardPolicy = z.infer<typeof guardPolicySchema>;

const strictPolicySchema = z.strictObject({
  ...callPolicySchema.shape,
  rules: z.array(callRuleSchema.strict()).max(MAX_RULES),
});

/** The file of `ambit guard --policy`. Strict, since a misspelt key would silently leave a control off. */
export const guardFileSchema = z.strictObject({
  name: name.min(1).optional(),
  policies: z.array(strictPolicySchema).default([]),
  needs: z.strictObject(needsSchema.shape).optional(),
  /** Absent: required if the file states needs. */
  sandbox: z.enum(["required", "off"]).optional(),
  results: guardOptionsSchema.shape.results,
  env: z.record(name, text).default({}),
  headers: z.record(name, text).default({}),
  digest: digest.optional(),
  toolsDigest: digest.optional(),
  pins: z.record(name, z.union([digest, z.array(digest)])).default({}),
  timeoutSeconds: z.number().positive().optional(),
});
export type GuardFile = z.infer<typeof guardFileSchema>;

/** One decision. The id makes a repeated upload harmless. */
export const guardEventSchema = z.object({
  id: z.string().min(8).max(64),
  at: timestamp,
  account: name,
  session: name,
  server: name,
  tool: name.optional(),
  stage: z.enum(["start", "list", "call", "result"]),
  decision: z.enum(["allow", "deny", "monitor", "flag", "redact", "block"]),
  rule: text.optional(),
  argumentNames: names,
  latencyMs: z.number().nonnegative(),
});
export type GuardEvent = z.infer<typeof guardEventSchema>;

/** A tool definition that a guard saw and that no pin covers. */
export const observedToolSchema = z.object({
  server: name,
  tool: name,
  digest,
  /** Canonical JSON, redacted, for the reviewer's diff. */
  definition: z.string().max(128 * 1024),
});
export type ObservedTool = z.infer<typeof observedToolSchema>;
