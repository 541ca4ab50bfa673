import { lookUpKeysOfLaunch, lookUpKeysOfRule } from "@ambit/policy/server-rules";
import type { ServerDetail } from "@ambit/schema";
import { and, countDistinct, desc, eq, isNotNull, sql } from "drizzle-orm";
import { accounts, toolUsage } from "../../fleet/inventory/tables.ts";
import type { Database } from "../../platform/database/database.ts";
import { only } from "../../platform/database/database.ts";
import { found } from "../../platform/errors.ts";
import { commonestFirst } from "../../platform/group-by.ts";
import type { Api } from "../../platform/service/api.ts";
import type { Context } from "../../platform/service/context.ts";
import { readDraftFor } from "../assessment/draft.ts";
import { readPlatforms } from "../assessment/platforms.ts";
import { afterCatchingUp } from "../counts/catch-up.ts";
import { serverCounts, WHOLE_FLEET } from "../counts/tables.ts";
import { listFindings } from "../findings/queries.ts";
import { describeServers } from "../reach/capabilities.ts";
import { describeLaunch, readLaunchesOf } from "./launches.ts";
import { listServers, readServers } from "./list.ts";
import { withUpdates } from "./updates.ts";

const MOST_FINDINGS = 100;
const MOST_TOOLS = 200;

function readToolUsage(db: Database, serverId: string): Promise<ServerDetail["usage"]> {
  const calls = sql<number>`sum(${toolUsage.calls})`.mapWith(Number);
  return db
    .select({
      tool: toolUsage.tool,
      calls,
      people: countDistinct(accounts.personId),
      lastUsedOn: sql<string>`max(${toolUsage.lastUsedOn})::text`,
    })
    .from(toolUsage)
    .innerJoin(accounts, and(eq(accounts.deviceId, toolUsage.deviceId), eq(accounts.name, toolUsage.account)))
    .where(and(eq(toolUsage.serverId, serverId), isNotNull(accounts.countedIn)))
    .groupBy(toolUsage.tool)
    .orderBy(desc(calls), toolUsage.tool)
    .limit(MOST_TOOLS);
}

async function readServerDetail(db: Database, id: string, group = WHOLE_FLEET): Promise<ServerDetail> {
  const server = found(await withUpdates(db, await readServers(db, [id], group), group), "server");
  const [counts, counted, own, capabilities, usage] = await Promise.all([
    db
      .select()
      .from(serverCounts)
      .where(eq(serverCounts.serverId, id))
      .orderBy(desc(serverCounts.people), serverCounts.groupName),
    readLaunchesOf(db, id, group),
    listFindings(db, {
      server: id,
      group,
      status: ["open", "accepted"],
      sort: "severity",
      limit: MOST_FINDINGS,
    }),
    describeServers(db, [id], group),
    readToolUsage(db, id),
  ]);
  const draft = await readDraftFor(db, [
    ...lookUpKeysOfRule({ server: server.key }),
    ...counted.flatMap(({ launch }) => lookUpKeysOfLaunch(launch)),
  ]);
  const drifting = new Set(
    own.items.filter(({ code }) => code === "digest-drift").map(({ subject }) => subject),
  );
  const platformsOf = await readPlatforms(
    db,
    draft,
    counted.map(({ launchId }) => launchId),
  );
  const described = counted.map((launch) => describeLaunch(launch, draft, platformsOf, group, drifting));
  const deciding = new Set(described.flatMap(({ ruleIds }) => ruleIds));
  const clients = counts.find(({ groupName }) => groupName === group)?.clients ?? {};
  return {
    ...server,
    launches: described,
    rules: draft.rules.filter((rule) => rule.serverKey === server.key || deciding.has(rule.id)),
    groups: counts
      .filter(({ groupName }) => groupName !== WHOLE_FLEET)
      .map(({ groupName, people, review }) => ({ group: groupName, people, review })),
    byClient: commonestFirst(clients).map((client) => ({ client, people: clients[client] ?? 0 })),
    capability: only(capabilities),
    findings: own.items,
    usage,
  };
}

export function serversFeature(plain: Api, { db }: Context): void {
  const api = afterCatchingUp(plain, db);
  api.list("GET /servers", async ({ query }) => {
    const page = await listServers(db, query);
    return { ...page, items: await withUpdates(db, page.items, query.group) };
  });
  api.route("GET /servers/:id", ({ params, query }) => readServerDetail(db, params.id, query.group));
}
