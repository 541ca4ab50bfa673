import * as z from "zod";
import { pageOf, type RouteContracts } from "./contract.ts";
import { contentId, fleetQuery, people } from "./fleet-terms.ts";

/** Among people who have it in Claude Code and whose devices send usage, over the last 30 days. */
export const serverUsageSchema = z.object({
  serverId: contentId,
  server: z.string(),
  usedBy: people,
  unusedBy: people,
  /** The `unused-server` finding, whose accounts are `unusedBy`. */
  findingId: contentId.nullable(),
});
export type ServerUsage = z.infer<typeof serverUsageSchema>;

/** Called in Claude Code, and listed in no file. Rows: `GET /accounts?connector=NAME`. */
export const connectorSchema = z.object({ name: z.string(), people });
export type Connector = z.infer<typeof connectorSchema>;

export const usageRoutes = {
  "GET /usage/servers": {
    summary: "List servers by the people who have them and do not use them",
    access: "viewer",
    query: fleetQuery.extend({ /** Only those that nobody uses. */ unused: z.stringbool().optional() }),
    response: pageOf(serverUsageSchema),
  },
  "GET /usage/connectors": {
    summary: "List the servers that people call and no file lists",
    access: "viewer",
    query: fleetQuery,
    response: pageOf(connectorSchema),
  },
} satisfies RouteContracts;
