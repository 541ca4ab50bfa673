import type { Page, Parsed, RuleProposal, Server } from "@ambit/schema";
import { and, eq, sql } from "drizzle-orm";
import { accounts } from "../../fleet/inventory/tables.ts";
import type { Database } from "../../platform/database/database.ts";
import { found } from "../../platform/errors.ts";
import { giveWay } from "../../platform/give-way.ts";
import { groupBy } from "../../platform/group-by.ts";
import type { Api } from "../../platform/service/api.ts";
import type { Context } from "../../platform/service/context.ts";
import { groups } from "../../policy/groups/tables.ts";
import { readGrounds } from "../assessment/grounds.ts";
import { afterCatchingUp } from "../counts/catch-up.ts";
import { launchCounts, WHOLE_FLEET } from "../counts/tables.ts";
import { isLaunchedIn, listServers, readServers } from "../servers/list.ts";
import { readUses, type Use } from "../servers/uses.ts";
import { propose } from "./propose.ts";
import { readSeriousFindings } from "./serious-findings.ts";

type ProposalQuery = Parsed<"GET /rule-proposals", "query">;

/** Of each server. */
const MOST_LAUNCHES = 1000;

async function readWanted(
  db: Database,
  { servers, group, cursor, limit }: ProposalQuery,
): Promise<Page<Server>> {
  if (group !== undefined) found(await db.select().from(groups).where(eq(groups.name, group)), "group");
  if (servers) return { items: await readServers(db, servers, group), nextCursor: null };
  return listServers(db, { review: "pending", sort: "people", group, cursor, limit });
}

/** Unreviewed launches go first, so that a rare update is never missed. */
function readCommonestUses(db: Database, serverIds: string[], group: string): Promise<Use[]> {
  const commonest = sql`select launch_id from unnest(${sql.param(serverIds)}::uuid[]) as wanted(id), lateral (
    select launch_id from ${launchCounts} where ${and(sql`server_id = wanted.id`, isLaunchedIn(group))}
    order by review = 'unreviewed' desc, people desc, launch_id limit ${MOST_LAUNCHES}
  ) as commonest`;
  const inGroup = group === WHOLE_FLEET ? undefined : eq(accounts.countedIn, group);
  return readUses(db, and(sql`launch_id = any(array(${commonest}))`, inGroup));
}

async function listProposals(db: Database, query: ProposalQuery): Promise<Page<RuleProposal>> {
  const { group = WHOLE_FLEET } = query;
  const page = await readWanted(db, query);
  const ids = page.items.map(({ id }) => id);
  const all = await readCommonestUses(db, ids, group);
  const grounds = await readGrounds(
    db,
    all.map(({ launch }) => launch),
  );
  const uses = groupBy(all, ({ serverId }) => serverId);
  const findings = groupBy(await readSeriousFindings(db, ids, group), ({ serverId }) => serverId);
  const items: RuleProposal[] = [];
  for (const server of page.items) {
    await giveWay();
    const given = {
      server,
      grounds,
      uses: uses.get(server.id) ?? [],
      findings: findings.get(server.id) ?? [],
    };
    items.push(propose(given, query));
  }
  return { ...page, items };
}

export function proposalsFeature(api: Api, { db }: Context): void {
  afterCatchingUp(api, db).list("GET /rule-proposals", ({ query }) => listProposals(db, query));
}
