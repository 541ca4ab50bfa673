import * as z from "zod";
import { clientId, groupName, name, platform, text, timestamp } from "../primitives.ts";
import { launchSchema } from "../report.ts";
import { ruleInputSchema, ruleSchema } from "../rule.ts";
import { done, pageOf, pageQuery, type RouteContracts, seenOf, seenVersion, uuidParams } from "./contract.ts";
import { pathsVary } from "./fleet-terms.ts";
import { groupChangeSchema } from "./groups.ts";
import { ruleCoverageSchema } from "./rule-proposals.ts";

export const MAX_RULES = 10_000;
export const POLICY_BODY_BYTES = 8 * 1024 * 1024;

/** Strict, because a misspelt `groups` or `digest` that was dropped would widen the rule. */
export const strictRuleInputSchema = z.strictObject(ruleInputSchema.shape);

export const draftRuleSchema = ruleSchema.extend({
  /** The server that it is about. Null for a URL pattern with a wildcard. */
  serverKey: z.string().nullable(),
  /** `released`: every group that it applies to has it as it now stands. */
  status: z.enum(["draft", "partly released", "released", "expired"]),
  releasedTo: z.array(groupName),
  /** Variables that another server's rule reads too, so that both get the same secret. */
  sharedVariables: z.array(z.string()),
  createdBy: z.string(),
  createdAt: timestamp,
  updatedAt: timestamp,
});
export type DraftRule = z.infer<typeof draftRuleSchema>;

export const ruleProblemSchema = z.object({
  message: z.string(),
  /** Fields to lay over the rule, which make it acceptable. */
  better: ruleInputSchema.partial().optional(),
  /** Fields to leave out of the rule. */
  omit: z.array(ruleInputSchema.keyof()).optional(),
});
export type RuleProblem = z.infer<typeof ruleProblemSchema>;

/** The `details` of a 400 `rule-refused`. `index` is the rule's place in the request. */
export const ruleRefusalSchema = z.object({
  problems: z.array(ruleProblemSchema.extend({ index: z.int() })),
});
export type RuleRefusal = z.infer<typeof ruleRefusalSchema>;

/** What becomes of a rule that repeats one in the draft: the two are merged. */
export const ruleRepeatSchema = z.object({
  /** The draft's rule as it was. Putting it back undoes the merge. */
  before: ruleSchema,
  after: ruleSchema,
  /** The fields that differ between the two. */
  changed: z.array(ruleInputSchema.keyof()),
  /** A sentence for each thing that the repeat said and the merged rule does not. */
  leftOut: z.array(z.string()),
});
export type RuleRepeat = z.infer<typeof ruleRepeatSchema>;

const variableNameSchema = name.regex(/^[A-Za-z_]\w*$/, "Use letters, digits and _, as in DOCS_TOKEN");

export const ruleCheckSchema = z.object({
  /** Any problem means that the rule would be refused. */
  problems: z.array(ruleProblemSchema),
  warnings: z.array(z.string()),
  /** Present when the draft has a rule for this launch already. */
  repeat: ruleRepeatSchema.optional(),
  matches: z.object({
    servers: z.int(),
    launches: z.int(),
    installations: z.int(),
    people: z.int(),
    /** The 50 launches with the most installations. */
    items: z.array(
      launchSchema.extend({
        serverKey: z.string(),
        /** What people call it, most used first: candidates for `name` and `aliases`. */
        names: z.array(z.string()),
        clients: z.array(clientId),
        installations: z.int(),
        pathsVary,
      }),
    ),
  }),
  /** For an allow of a server: whom it covers, and whom it leaves out. */
  coverage: ruleCoverageSchema.optional(),
});
export type RuleCheck = z.infer<typeof ruleCheckSchema>;

const savedRuleSchema = draftRuleSchema.extend({ warnings: z.array(z.string()) });

/** Each rule's `updatedAt`, by its id. If one has changed since, the answer is 409 `edit-conflict` and nothing is saved. */
const seenRules = z.record(z.uuid(), timestamp).optional();

export const ruleRoutes = {
  "GET /rules": {
    summary: "List the draft rules",
    access: "viewer",
    query: pageQuery.extend({
      q: text.optional(),
      action: ruleInputSchema.shape.action.optional(),
      /** Rules that apply to this group, including those for every group. */
      group: groupName.optional(),
      serverKey: text.optional(),
      /** `shared`: only rules with a variable that another server reads too. */
      variables: z.literal("shared").optional(),
      sort: z.enum(["newest", "oldest"]).default("newest"),
    }),
    response: pageOf(draftRuleSchema),
  },
  "POST /rules": {
    summary: "Add a rule to the draft",
    access: "approver",
    body: strictRuleInputSchema,
    response: savedRuleSchema,
  },
  "POST /rules/bulk": {
    summary:
      "Add, replace and delete several rules, all or none; a deleted rule sent with its id is restored",
    access: "approver",
    body: z
      .object({
        rules: z.array(strictRuleInputSchema.extend({ id: z.uuid().optional() })).max(MAX_RULES),
        /** Each takes the place of the rule with its id. */
        replace: z
          .array(strictRuleInputSchema.extend({ id: z.uuid() }))
          .max(MAX_RULES)
          .default([]),
        delete: z.array(z.uuid()).max(MAX_RULES).default([]),
        /** A change to a group that stands or falls with these rules. It needs an admin. */
        group: groupChangeSchema.extend({ name: groupName, ...seenOf(groupChangeSchema) }).optional(),
        seen: seenRules,
        /** If one of these would bypass a rule that was written after this time, the answer is 409 `edit-conflict`. */
        seenUntil: timestamp.optional(),
      })
      .refine((body) => body.rules.length + body.replace.length + body.delete.length > 0 || body.group, {
        path: ["rules"],
        message: "Give at least one rule.",
      }),
    response: z.object({
      /** The rules that were added. Deleting these undoes the request. */
      items: z.array(savedRuleSchema),
      /** Ids of rules that the draft had already. */
      existing: z.array(z.string()),
      /** Those of them that this changed. */
      merged: z.array(z.object({ id: z.string(), updatedAt: timestamp })),
      /** What was merged into those, or into a rule that was sent twice. */
      repeats: z.array(ruleRepeatSchema),
      replaced: z.array(z.object({ id: z.string(), updatedAt: timestamp })),
    }),
    bodyLimit: POLICY_BODY_BYTES,
  },
  "POST /rules/bulk-delete": {
    summary: "Delete several rules; sending the answer's rules to `POST /rules/bulk` undoes it",
    access: "approver",
    body: z.object({
      ids: z.array(z.uuid()).min(1).max(MAX_RULES),
      seen: seenRules,
    }),
    response: z.object({ rules: z.array(ruleSchema) }),
    bodyLimit: POLICY_BODY_BYTES,
  },
  "POST /rules/check": {
    summary: "Check a rule without saving it, and show what it matches in the fleet",
    access: "viewer",
    body: ruleInputSchema.extend({
      reason: text.optional(),
      /** Of the draft's rule that it would replace. */
      id: z.uuid().optional(),
    }),
    response: ruleCheckSchema,
  },
  "POST /rules/import": {
    summary: "Turn a managed-mcp.json or managed settings file into draft rules",
    access: "approver",
    body: z.object({
      content: z.string().max(POLICY_BODY_BYTES),
      fileName: name.optional(),
      groups: ruleInputSchema.shape.groups,
      platforms: z.array(platform).max(3).optional(),
      /** New names for the rules' variables, by the names that a dry run gives. */
      variables: z.record(name, variableNameSchema).default({}),
      /** Make a server rule of each entry that one can stand for, in place of an exact rule. */
      asServers: z.boolean().default(false),
      /** Answer with what would be added, and save nothing. */
      dryRun: z.boolean().default(false),
    }),
    response: z.object({
      rules: z.array(ruleSchema),
      /** How many were in the draft already. */
      existing: z.int(),
      /** Those of them that the file adds to, as they then stand. */
      merged: z.array(ruleSchema),
      /** What could not be carried over. */
      skipped: z.array(z.object({ entry: z.string(), reason: z.string() })),
    }),
    bodyLimit: POLICY_BODY_BYTES,
  },
  "GET /rules/:id": {
    summary: "Show a rule",
    access: "viewer",
    params: uuidParams,
    response: savedRuleSchema,
  },
  "PUT /rules/:id": {
    summary: "Replace a rule in the draft",
    access: "approver",
    params: uuidParams,
    body: strictRuleInputSchema.extend(seenVersion),
    response: savedRuleSchema,
  },
  "DELETE /rules/:id": {
    summary: "Delete a rule from the draft",
    access: "approver",
    params: uuidParams,
    response: done,
  },
} satisfies RouteContracts;
