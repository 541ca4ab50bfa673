import {
  MOST_PROPOSAL_LAUNCHES,
  type Page,
  type Parsed,
  type Rule,
  type RuleProposal,
  type Server,
} from "@ambit/schema";
import { and, eq, type SQL, sql } from "drizzle-orm";
import { launches } from "../../fleet/inventory/tables.ts";
import { type Database, idsOf, rowsOf } from "../../platform/database/database.ts";
import { isAmong } from "../../platform/database/many-rows.ts";
import { found } from "../../platform/errors.ts";
import { groupBy } from "../../platform/group-by.ts";
import type { Api } from "../../platform/service/api.ts";
import type { Context } from "../../platform/service/context.ts";
import { type ModeAndDelivery, readModesAndDeliveries } from "../../policy/groups/queries.ts";
import { groups } from "../../policy/groups/tables.ts";
import { readDraftRules, readLastWrite } from "../../policy/rules/queries.ts";
import { readGrounds } from "../assessment/grounds.ts";
import { afterCatchingUp } from "../counts/catch-up.ts";
import { launchCounts, WHOLE_FLEET } from "../counts/tables.ts";
import { isLaunchedIn, listServers, readServers } from "../servers/list.ts";
import { readKeysOf, readUses } from "../servers/uses.ts";
import { propose } from "./propose.ts";
import { readSeriousFindings } from "./serious-findings.ts";

type ProposalQuery = Parsed<"GET /rule-proposals", "query">;

interface Draft {
  draftAt: string;
  rules: Rule[];
  settings: Map<string, ModeAndDelivery>;
}

/** The time is read first, so that a rule written meanwhile counts as not seen. */
async function readDraft(db: Database): Promise<Draft> {
  const draftAt = (await readLastWrite(db)).toISOString();
  return { draftAt, rules: await readDraftRules(db), settings: await readModesAndDeliveries(db) };
}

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
  function commonest(hasReview: SQL): SQL {
    return sql`select launch_id from ${launchCounts} where ${and(sql`server_id = wanted.id`, hasReview, isLaunchedIn(group))}
      order by people desc, launch_id desc limit ${MOST_PROPOSAL_LAUNCHES}`;
  }
  const query = sql`select launch_id as id from unnest(${sql.param(serverIds)}::uuid[]) as wanted(id), lateral (
    (${commonest(sql`review = 'unreviewed'`)}) union all (${commonest(sql`review is distinct from 'unreviewed'`)}) limit ${MOST_PROPOSAL_LAUNCHES}
  ) as commonest`;
  return idsOf(await rowsOf<{ id: string }>(db, query));
}

async function proposeFor(
  db: Database,
  servers: Server[],
  query: ProposalQuery,
  { draftAt, rules, settings }: Draft,
): Promise<RuleProposal[]> {
  const { group = WHOLE_FLEET } = query;
  const ids = idsOf(servers);
  const launchIds = await readCommonestLaunches(db, ids, group);
  const inGroups = group === WHOLE_FLEET ? [] : [group];
  const all = await readUses(db, isAmong(launches.id, launchIds), inGroups, rules);
  const grounds = await readGrounds(
    db,
    all.map(({ launch }) => launch),
    await readKeysOf(db, all),
  );
  const uses = groupBy(all, ({ serverId }) => serverId);
  const findings = groupBy(await readSeriousFindings(db, ids, group), ({ serverId }) => serverId);
  const inFleet = group === WHOLE_FLEET ? [] : await readSeriousFindings(db, ids, WHOLE_FLEET);
  const vulnerable = new Set(
    inFleet.flatMap(({ code, serverId }) => (code === "known-vulnerability" ? serverId : [])),
  );
  const items: RuleProposal[] = [];
  for (const server of servers) {
    const given = {
      server,
      grounds,
      draftAt,
      uses: uses.get(server.id) ?? [],
      findings: findings.get(server.id) ?? [],
      isVulnerableInFleet: vulnerable.has(server.id),
    };
    items.push(await propose(given, { ...query, settings }));
  }
  return items;
}

/** Servers are read together, but not so many that their launches would take much memory. */
async function listProposals(db: Database, query: ProposalQuery): Promise<Page<RuleProposal>> {
  const page = await readWanted(db, query);
  const draft = await readDraft(db);
  let launchesSoFar = 0;
  const batches = groupBy(page.items, ({ launchCount }) =>
    Math.floor((launchesSoFar += launchCount) / MOST_PROPOSAL_LAUNCHES),
  );
  const items: RuleProposal[] = [];
  for (const servers of batches.values()) items.push(...(await proposeFor(db, servers, query, draft)));
  return { ...page, items };
}

export function proposalsFeature(api: Api, { db }: Context): void {
  afterCatchingUp(api, db).list("GET /rule-proposals", ({ query }) => listProposals(db, query));
}
