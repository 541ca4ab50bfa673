import * as z from "zod";
import { findingCodes } from "../finding-codes.ts";
import { clientId, digest, groupName, platform, text, timestamp } from "../primitives.ts";
import { launchSchema } from "../report.ts";
import { ruleSchema } from "../rule.ts";
import { serverKinds, severities, transports } from "../vocabulary.ts";
import { pageOf, type RouteContracts } from "./contract.ts";
import { fleetFindingSchema } from "./findings.ts";
import { contentId, contentParams, fleetQuery, launchReview, people } from "./fleet-terms.ts";
import { capabilitySchema } from "./reach.ts";

/** By the draft rules of each group that has it. `partial`: some launches are decided and some are not. `approved` may have some that are denied, left out or replaced. */
const serverReview = z.enum(["unreviewed", "partial", "approved", "denied"]);
export type ServerReview = z.infer<typeof serverReview>;

export const serverSchema = z.object({
  id: contentId,
  /** Such as `npm:@scope/name`. */
  key: z.string(),
  /** The package, image, URL or program. */
  name: z.string(),
  kind: z.enum(serverKinds),
  review: serverReview,
  people,
  /** What people call it in their configs, commonest first. At most 20. */
  names: z.array(z.string()),
  clients: z.array(clientId),
  launchCount: z.int(),
  unreviewedLaunches: z.int(),
  /** The commonest launch that is unreviewed, or else the commonest. */
  launch: launchSchema,
  /** Whether every launch names an exact version or digest. */
  pinned: z.boolean(),
  drift: z.boolean(),
  /** The worst among its open findings. */
  severity: z.enum(severities).nullable(),
  findingCodes: z.array(z.enum(findingCodes)),
  firstSeenAt: timestamp,
});
export type Server = z.infer<typeof serverSchema>;

const reviewedServerSchema = serverSchema.extend({
  /** The versions in use that are outside its approved range, and so bring it back to the queue. */
  updates: z.array(z.string()),
});
export type ReviewedServer = z.infer<typeof reviewedServerSchema>;

/** Who has it: `GET /accounts?launch=ID`. */
export const serverLaunchSchema = launchSchema.extend({
  id: contentId,
  review: launchReview,
  /** The draft rules that match it, or that allow its server and leave it out. */
  ruleIds: z.array(z.string()),
  /** Why its server's allow leaves out some or all of those who have it. */
  gaps: z.array(z.object({ reason: z.string(), fix: z.string() })),
  people,
  /** Of those, the people who start it through `ambit guard`. */
  guardedPeople: people,
  version: z.string().nullable(),
  pinned: z.boolean(),
  /** Versions in the launchers' caches, commonest first: candidates to pin to. */
  installedVersions: z.array(z.string()),
  /** Commonest first. Who has one: `GET /accounts?launch=ID&digest=`. */
  digests: z.array(z.object({ digest, people, drift: z.boolean() })),
  /** It holds `<redacted>`, so it cannot be approved as it stands: this is it with `${VAR}` in each such place. */
  withVariables: launchSchema.nullable(),
  names: z.array(z.string()),
  clients: z.array(clientId),
  platforms: z.array(platform),
  transports: z.array(z.enum(transports)),
  envNames: z.array(z.string()),
  headerNames: z.array(z.string()),
});
export type ServerLaunch = z.infer<typeof serverLaunchSchema>;

export const serverDetailSchema = reviewedServerSchema.extend({
  /** The 200 commonest, unreviewed ones first. `launchCount` has the total. */
  launches: z.array(serverLaunchSchema),
  /** The draft rules about it, or that match one of its launches. */
  rules: z.array(ruleSchema),
  /** Open and accepted, worst first. At most 100. */
  findings: z.array(fleetFindingSchema),
  groups: z.array(z.object({ group: groupName, people, review: serverReview })),
  /** Rows: `GET /accounts?server=ID&client=`. */
  byClient: z.array(z.object({ client: clientId, people })),
  /** Its row of the capability matrix, from which its reach is drawn. */
  capability: capabilitySchema,
  /** Busiest first. Empty unless the organisation collects usage. */
  usage: z.array(z.object({ tool: z.string(), calls: z.int(), people, lastUsedOn: z.iso.date() })),
});
export type ServerDetail = z.infer<typeof serverDetailSchema>;

/** Of the people who have a launch that the draft or their release denies. */
export const exposureSchema = z.object({
  people,
  /** Those for whom some client may still load it. */
  exposed: people,
  /** The most people first. */
  items: z.array(
    z.object({
      client: clientId,
      cause: z.enum(["not released", "not delivered", "not enforced", "calls refused"]),
      reason: z.string(),
      fix: z.string(),
      people,
      /** The first 200, by host name. */
      accounts: z.array(z.object({ deviceId: z.string(), hostname: z.string(), account: z.string() })),
    }),
  ),
});
export type Exposure = z.infer<typeof exposureSchema>;

export const serverRoutes = {
  "GET /servers": {
    summary: "List servers by people affected; `q` searches names, launches and digests",
    access: "viewer",
    query: fleetQuery.extend({
      /** `pending` is the review queue: `unreviewed` and `partial`. */
      review: z.enum([...serverReview.options, "pending"]).optional(),
      key: text.optional(),
      kind: z.enum(serverKinds).optional(),
      client: clientId.optional(),
      /** Has an open finding with this code, such as `digest-drift` or `known-vulnerability`. */
      code: z.enum(findingCodes).optional(),
      /** An advisory's id. */
      advisory: text.optional(),
      sort: z.enum(["people", "severity", "newest", "name"]).default("people"),
    }),
    response: pageOf(reviewedServerSchema),
  },
  "GET /servers/:id": {
    summary: "Show a server; `GET /accounts?server=ID` lists who has it",
    access: "viewer",
    params: contentParams,
    query: z.object({
      /** Gives the people and the review state of that group alone. */ group: groupName.optional(),
    }),
    response: serverDetailSchema,
  },
  "GET /servers/:id/exposure": {
    summary: "Show who can still load a denied server, in which client, and why",
    access: "viewer",
    params: contentParams,
    response: exposureSchema,
  },
} satisfies RouteContracts;
