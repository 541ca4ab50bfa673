import * as z from "zod";
import { limits } from "../limits.ts";
import { clientId, groupName, name, platform, text, timestamp } from "../primitives.ts";
import { launchSchema } from "../report.ts";
import { ruleInputSchema, ruleSchema } from "../rule.ts";
import { pageOf, pageQuery, type RouteContracts, uuidParams } from "./contract.ts";
import { requestAnswerSchema } from "./device-protocol.ts";
import { releaseOutcomeSchema } from "./releases.ts";
import { ruleProblemSchema, ruleRepeatSchema, strictRuleInputSchema } from "./rules.ts";

const requestStatus = requestAnswerSchema.shape.status;

export const serverRequestSchema = launchSchema.extend({
  id: z.uuid(),
  status: requestStatus,
  name: z.string(),
  serverKey: z.string(),
  reason: z.string(),
  /** The account on the device, or the signed-in member. */
  requester: z.string(),
  /** Their address, where it is known. */
  owner: z.string().nullable(),
  /** Null when a member asked in the dashboard. */
  device: z.object({ id: z.string(), hostname: z.string(), group: groupName }).nullable(),
  client: clientId.nullable(),
  /** The caller asked for it, and so cannot approve it. */
  own: z.boolean(),
  /** The rule that approving makes, unless the approver sends another. */
  suggestedRule: ruleInputSchema,
  /** Why `suggestedRule` would be refused as it stands. */
  problems: z.array(ruleProblemSchema),
  warnings: z.array(z.string()),
  answer: z.string().nullable(),
  answeredBy: z.string().nullable(),
  answeredAt: timestamp.nullable(),
  ruleId: z.string().nullable(),
  createdAt: timestamp,
});
export type ServerRequest = z.infer<typeof serverRequestSchema>;

export const catalogueEntrySchema = launchSchema.extend({
  ruleId: z.string(),
  name: z.string(),
  /** For a server rule, whose launch is then only an example, or absent. */
  server: z.string().optional(),
  versions: z.string().optional(),
  reason: z.string(),
  owner: z.string().nullable(),
  expiresAt: timestamp.nullable(),
  guarded: z.boolean(),
  /** Environment variables that the developer must set. */
  variables: z.array(z.string()),
  /** Text to paste into each client's config. Empty for a URL pattern with no one address. */
  configs: z.array(z.object({ client: clientId, file: z.string(), content: z.string() })),
});
export type CatalogueEntry = z.infer<typeof catalogueEntrySchema>;

function namesLike(pattern: RegExp, what: string): z.ZodOptional<z.ZodArray<z.ZodString>> {
  return z
    .array(name.regex(pattern, `Give only the name of each ${what}, and never its value`))
    .max(limits.namesPerEntry)
    .optional();
}

const askedSchema = launchSchema.extend({
  /** What a command needs in its environment. */
  envNames: namesLike(/^[A-Za-z_]\w*$/, "variable"),
  /** What a URL needs to be sent. */
  headerNames: namesLike(/^[A-Za-z][\w-]*$/, "header"),
});

export const requestRoutes = {
  "GET /requests": {
    summary: "List requests, newest first; a member sees only their own",
    access: "member",
    query: pageQuery.extend({
      status: requestStatus.optional(),
      q: text.optional(),
      only: z.literal("own").optional(),
    }),
    response: pageOf(serverRequestSchema),
  },
  "POST /requests": {
    summary: "Ask for a server to be approved",
    access: "member",
    body: askedSchema.extend({ name: name.trim().min(1), reason: text.trim().min(1) }),
    response: serverRequestSchema,
  },
  "POST /requests/check": {
    summary: "Say what an approver would see of a launch, without asking for it",
    access: "member",
    body: askedSchema,
    response: serverRequestSchema
      .pick({ command: true, url: true, serverKey: true, problems: true, warnings: true })
      .extend({
        /** The launch holds a secret, which is left out of the request. */
        hasSecret: z.boolean(),
      }),
  },
  "POST /requests/:id/approve": {
    summary: "Approve a request, which adds a rule to the draft and can release that one rule",
    access: "approver",
    params: uuidParams,
    body: z.strictObject({
      answer: text.optional(),
      /** By default the suggested one. If that would bypass a stricter rule, the answer is 409 `rule-needed`. */
      rule: strictRuleInputSchema.optional(),
      /** The ids of denies to delete from the draft. While another would block the requester, the answer is 409 `denied`. */
      liftDenies: z.array(z.uuid()).max(500).optional(),
      /** Releases the rule and the lifting of those denies, and nothing else of the draft. */
      release: z.boolean().optional(),
      /** As for any release: without it, one that lifts a deny gets 409 `confirmation-needed` and nothing is approved. */
      confirm: z.boolean().optional(),
    }),
    response: serverRequestSchema.extend({
      repeat: ruleRepeatSchema.optional(),
      release: releaseOutcomeSchema.optional(),
    }),
  },
  "POST /requests/:id/denies": {
    summary: "List the denies that would still block the requester after an approval",
    access: "approver",
    params: uuidParams,
    body: z.strictObject({ rule: strictRuleInputSchema.optional() }),
    response: z.object({
      items: z.array(ruleSchema),
      /** A sentence for each rule that this one would bypass, and one if the launch would stay blocked for another cause. */
      cautions: z.array(z.string()),
    }),
  },
  "POST /requests/:id/decline": {
    summary: "Decline a request",
    access: "approver",
    params: uuidParams,
    body: z.object({ answer: text.trim().min(1, "Say why: the requester sees this answer") }),
    response: serverRequestSchema,
  },
  "GET /catalogue": {
    summary: "List a group's released, approved servers with configs to copy",
    access: "member",
    query: pageQuery.extend({
      q: text.optional(),
      group: groupName.optional(),
      platform: platform.default("macos"),
    }),
    response: pageOf(catalogueEntrySchema).extend({
      /** The groups that have a release, to choose from. */
      groups: z.array(groupName),
      /** That of the caller's own device, or of the last to sync if they own several. */
      ownGroup: groupName.nullable(),
    }),
  },
} satisfies RouteContracts;
