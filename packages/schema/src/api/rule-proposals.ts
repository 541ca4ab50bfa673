import * as z from "zod";
import { groupName, timestamp } from "../primitives.ts";
import { launchSchema } from "../report.ts";
import { ruleInputSchema } from "../rule.ts";
import { pageOf, pageQuery, type RouteContracts } from "./contract.ts";
import { contentId, pathsVary, people } from "./fleet-terms.ts";
import { serverSchema } from "./servers.ts";

/** What an allow makes of the launches of its server. Someone with two launches can be both covered and left out. */
export const ruleCoverageSchema = z.object({
  covered: people,
  leftOut: people,
  /** The 20 reasons that concern the most people. */
  reasons: z.array(
    z.object({
      cause: z.enum([
        "denied",
        "unclear",
        "secret",
        "unpinned",
        "version",
        "digest",
        "arguments",
        "finding",
        "client",
      ]),
      reason: z.string(),
      fix: z.string(),
      people,
      launchCount: z.int(),
      /** The five commonest. Who has one: `GET /accounts?launch=ID`, unless it is a family. */
      launches: z.array(launchSchema.extend({ id: contentId, serverId: contentId, people, pathsVary })),
    }),
  ),
});
export type RuleCoverage = z.infer<typeof ruleCoverageSchema>;

export const ruleProposalSchema = z.object({
  server: serverSchema,
  /** For `POST /rules`. It is an exact rule only where no server rule could cover any of the launches. */
  rule: ruleInputSchema,
  /** The server has an allow already, which is this one, and the proposed rule is for `PUT /rules/ID`. */
  replaces: z.object({ id: z.string(), rule: ruleInputSchema, updatedAt: timestamp }).nullable(),
  /** For an update: the versions that it approves. Where `group` shares the rule with others, `rule` is a new one for that group. */
  addedVersions: z.array(z.string()),
  /** When the draft's rules had last changed. Send it to `POST /rules/bulk` as `seenUntil`. */
  draftAt: timestamp,
  /** Do not give the rule to other groups: it would loosen a stricter rule there, or might admit a vulnerable launch. */
  keepsGroups: z.boolean(),
  /** Why it should not be added unread, such as a serious finding. Empty when nothing speaks against it. */
  heldBack: z.array(z.string()),
  /** Null for a deny. */
  coverage: ruleCoverageSchema.nullable(),
  /** Commonest first. Null stands for the launches that name none. */
  versions: z.array(z.object({ version: z.string().nullable(), people, isVulnerable: z.boolean() })),
  /** The server's own 30 commonest. */
  arguments: z.array(z.object({ argument: z.string(), people })),
  /** The server has over 10,000 launches, and the rule and the counts come from the commonest of them. */
  isPartial: z.boolean(),
  /** For an own script: values of `server` that also cover its neighbours, the narrowest first. */
  patterns: z.array(z.string()),
});
export type RuleProposal = z.infer<typeof ruleProposalSchema>;

export const ruleProposalRoutes = {
  "GET /rule-proposals": {
    summary: "Propose the narrowest rule for each server in the review queue, or for the given servers",
    access: "viewer",
    query: pageQuery.extend({
      /** Their ids, separated by commas. */
      servers: z
        .string()
        .transform((ids) => ids.split(","))
        .pipe(z.array(contentId).max(200))
        .optional(),
      /** Go by this group's launches, and propose rules for it alone. */
      group: groupName.optional(),
      action: ruleInputSchema.shape.action.default("allow"),
      /** Cover the launches that name no exact version too. */
      unpinned: z.stringbool().default(false),
    }),
    response: pageOf(ruleProposalSchema),
  },
} satisfies RouteContracts;
