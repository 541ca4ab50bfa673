import { splitKey } from "@ambit/launch/identity";
import type { FindingCode, Launch, Page, Parsed, Server } from "@ambit/schema";
import { and, eq, inArray, type SQL, sql } from "drizzle-orm";
import { serversHolding } from "../../fleet/inventory/search.ts";
import { findings, launches, servers } from "../../fleet/inventory/tables.ts";
import { contentId } from "../../platform/database/content-id.ts";
import { type Database, idsOf } from "../../platform/database/database.ts";
import { isAmong } from "../../platform/database/many-rows.ts";
import { commonestFirst, inOrderOf } from "../../platform/group-by.ts";
import { ascending, descending, type Order, readPage } from "../../platform/paging.ts";
import { datesAsText } from "../../platform/time.ts";
import { namesAdvisory } from "../counts/findings.ts";
import { commonestNames } from "../counts/read-launches.ts";
import { isServerCountIn, severityOf } from "../counts/sql.ts";
import { findingCounts, launchCounts, serverCounts, WHOLE_FLEET } from "../counts/tables.ts";

const MOST_NAMES = 20;

type ServerQuery = Parsed<"GET /servers", "query">;

const { serverId, groupName, people, weight, firstSeenAt, sortName, review, codes } = serverCounts;

const serverOrders: Record<ServerQuery["sort"], Order> = {
  people: descending(people, serverId),
  severity: descending(weight, people, serverId),
  newest: descending(firstSeenAt, serverId),
  name: ascending(sortName, serverId),
};

/** The planner would take a test of an array for a rare thing, and read all of a server's launches to find the first. */
function likely(condition: SQL): SQL {
  return sql`coalesce(${condition}, false)`;
}

/** A condition on `launchCounts`. */
export function isUnreviewedIn(group: string): SQL {
  const inAnyGroup = sql`${launchCounts.review} = 'unreviewed'`;
  if (group === WHOLE_FLEET) return inAnyGroup;
  return sql`${inAnyGroup} and ${likely(sql`${launchCounts.reviews}[array_position(${launchCounts.groups}, ${group}::text)] = 'unreviewed'`)}`;
}

/** A condition on `launchCounts`. */
export function isLaunchedIn(group: string): SQL | undefined {
  return group === WHOLE_FLEET ? undefined : likely(sql`${group}::text = any(${launchCounts.groups})`);
}

function commonestLaunch(where: SQL | undefined): SQL {
  return sql`(select launch_id from ${launchCounts} where ${and(eq(launchCounts.serverId, servers.id), where)}
    order by launch_counts.people desc, launch_id desc limit 1)`;
}

/** With a server that nobody has any more, which has no counts. */
export async function readServers(db: Database, ids: string[], group = WHOLE_FLEET): Promise<Server[]> {
  const rows = await db
    .select({
      server: servers,
      counts: serverCounts,
      names: commonestNames("name", MOST_NAMES),
      launch: sql<Launch | null>`(select launch from ${launches}
        where launches.id = coalesce(${commonestLaunch(isUnreviewedIn(group))}, ${commonestLaunch(isLaunchedIn(group))}))`,
    })
    .from(servers)
    .leftJoin(serverCounts, isServerCountIn(group))
    .where(isAmong(servers.id, ids));
  return inOrderOf(ids, rows, ({ server }) => server.id).map(({ server, counts, names, launch }) => ({
    ...datesAsText(server),
    name: splitKey(server.key).name,
    review: counts?.review ?? "unreviewed",
    people: counts?.people ?? 0,
    names,
    clients: commonestFirst(counts?.clients ?? {}),
    launchCount: counts?.launches ?? 0,
    unreviewedLaunches: counts?.unreviewedLaunches ?? 0,
    launch: launch ?? {},
    pinned: counts?.unpinnedLaunches === 0,
    drift: counts?.codes.includes("digest-drift") ?? false,
    severity: severityOf(counts?.weight ?? 0) ?? null,
    findingCodes: counts?.codes ?? [],
  }));
}

function hasReview(wanted: NonNullable<ServerQuery["review"]>): SQL {
  return inArray(review, wanted === "pending" ? ["unreviewed", "partial"] : [wanted]);
}

function hasOpenFinding(code: FindingCode): SQL {
  return sql`${codes} @> array[${code}::text]`;
}

function isAffectedBy(advisoryId: string, group: string): SQL {
  return sql`${serverId} in (select server_id from ${findings} join ${findingCounts} on finding_id = id
    where ${namesAdvisory([advisoryId])} and findings.code = 'known-vulnerability' and group_name = ${group} and people > 0)`;
}

export async function listServers(db: Database, query: ServerQuery): Promise<Page<Server>> {
  const { q, key, kind, client, code, advisory, group = WHOLE_FLEET } = query;
  const isWanted = and(
    eq(groupName, group),
    q ? sql`${serverId} in (${serversHolding(q)})` : undefined,
    key === undefined ? undefined : eq(serverId, contentId(key)),
    kind && sql`${serverId} in (select id from ${servers} where kind = ${kind})`,
    client && sql`${serverCounts.clients} ? ${client}`,
    query.review && hasReview(query.review),
    code && hasOpenFinding(code),
    advisory === undefined ? undefined : isAffectedBy(advisory, group),
  );
  const page = await readPage(query, serverOrders[query.sort], isWanted, (position) =>
    db.select({ id: serverId, position }).from(serverCounts),
  );
  return { ...page, items: await readServers(db, idsOf(page.items), group) };
}
