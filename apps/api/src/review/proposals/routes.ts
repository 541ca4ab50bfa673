import {
  MOST_PROPOSAL_LAUNCHES,
  type Page,
  type Parsed,
  type RuleProposal,
  type Server,
} from "@ambit/schema";
import { and, eq, sql } from "drizzle-orm";
import { launches } from "../../fleet/inventory/tables.ts";
import { type Database, idsOf, rowsOf } from "../../platform/database/database.ts";
import { isAmong } from "../../platform/database/many-rows.ts";
import { found } from "../../platform/errors.ts";
import { groupBy } from "../../platform/group-by.ts";
import type { Api } from "../../platform/service/api.ts";
import type { Context } from "../../platform/service/context.ts";
import { readGroupNames } from "../../policy/groups/queries.ts";
import { groups } from "../../policy/groups/tables.ts";
import { readLookUpKeys } from "../assessment/draft.ts";
import { readGrounds } from "../assessment/grounds.ts";
import { afterCatchingUp } from "../counts/catch-up.ts";
import { launchCounts, WHOLE_FLEET } from "../counts/tables.ts";
import { isLaunchedIn, listServers, readServers } from "../servers/list.ts";
import { readUses } from "../servers/uses.ts";
import { propose } from "./propose.ts";
import { readSeriousFindings } from "./serious-findings.ts";

type ProposalQuery = Parsed<"GET /rule-proposals", "query">;

async function readWanted(
  db: Database,
  { servers, group, cursor, limit }: ProposalQuery,
): Promise<Page<Server>> {
  if (group !== undefined) found(await db.select().from(groups).where(eq(groups.name, group)), "group");
  if (servers) return { items: await readServers(db, servers, group), nextCursor: null };
  return listServers(db, { review: "pending", sort: "people", group, cursor, limit });
}

/** Unreviewed launches go first, so that a rare update is never missed. */
async function readCommonestLaunches(db: Database, serverIds: string[], group: string): Promise<string[]> {
  const query = sql`select launch_id as id from unnest(${sql.param(serverIds)}::uuid[]) as wanted(id), lateral (
    select launch_id from ${launchCounts} where ${and(sql`server_id = wanted.id`, isLaunchedIn(group))}
    order by review = 'unreviewed' desc, people desc, launch_id limit ${MOST_PROPOSAL_LAUNCHES}
  ) as commonest`;
  return idsOf(await rowsOf<{ id: string }>(db, query));
}

async function proposeFor(db: Database, servers: Server[], query: ProposalQuery): Promise<RuleProposal[]> {
  const { group = WHOLE_FLEET } = query;
  const ids = idsOf(servers);
  const launchIds = await readCommonestLaunches(db, ids, group);
  const wanted = sql`select unnest(${sql.param(launchIds)}::uuid[])`;
  const all = await readUses(db, wanted, group === WHOLE_FLEET ? [] : [group]);
  const grounds = await readGrounds(
    db,
    all.map(({ launch }) => launch),
    await readLookUpKeys(db, isAmong(launches.id, launchIds)),
  );
  const uses = groupBy(all, ({ serverId }) => serverId);
  const findings = groupBy(await readSeriousFindings(db, ids, group), ({ serverId }) => serverId);
  const inFleet = group === WHOLE_FLEET ? [] : await readSeriousFindings(db, ids, WHOLE_FLEET);
  const vulnerable = new Set(
    inFleet.flatMap(({ code, serverId }) => (code === "known-vulnerability" ? serverId : [])),
  );
  const groupNames = [...(await readGroupNames(db))];
  const items: RuleProposal[] = [];
  for (const server of servers) {
    const given = {
      server,
      grounds,
      uses: uses.get(server.id) ?? [],
      findings: findings.get(server.id) ?? [],
      isVulnerableInFleet: vulnerable.has(server.id),
    };
    items.push(await propose(given, { ...query, groupNames }));
  }
  return items;
}

/** Servers are read together, but not so many that their launches would take much memory. */
async function listProposals(db: Database, query: ProposalQuery): Promise<Page<RuleProposal>> {
  const page = await readWanted(db, query);
  let launchesSoFar = 0;
  const batches = groupBy(page.items, ({ launchCount }) =>
    Math.floor((launchesSoFar += launchCount) / MOST_PROPOSAL_LAUNCHES),
  );
  const items: RuleProposal[] = [];
  for (const servers of batches.values()) items.push(...(await proposeFor(db, servers, query)));
  return { ...page, items };
}

export function proposalsFeature(api: Api, { db }: Context): void {
  afterCatchingUp(api, db).list("GET /rule-proposals", ({ query }) => listProposals(db, query));
}
