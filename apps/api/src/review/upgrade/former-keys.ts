// Where an upgrade gives a server a new key, what was stored under its former key follows it.

import { identifyServer } from "@ambit/launch/identity";
import { severities } from "@ambit/schema";
import { eq, gt, type SQL, sql } from "drizzle-orm";
import { causeId } from "../../fleet/inventory/ids.ts";
import { findings, launches, servers } from "../../fleet/inventory/tables.ts";
import { contentId } from "../../platform/database/content-id.ts";
import type { Database } from "../../platform/database/database.ts";
import { insertMissing, isAmong } from "../../platform/database/many-rows.ts";
import { groupBy } from "../../platform/group-by.ts";
import { toolId } from "../../policy/guard/pins.ts";
import { observedTools } from "../../policy/guard/tables.ts";
import { needs } from "../../policy/needs/tables.ts";
import { serverKeyOf } from "../../policy/rules/queries.ts";
import { rules } from "../../policy/rules/tables.ts";
import { acceptances, alerts } from "../assessment/tables.ts";
import { announcements } from "../counts/tables.ts";

const LAUNCHES_AT_ONCE = 5000;

/** One former key can become several, and several can become one. */
interface Renaming {
  key: string;
  formerKey: string;
}

async function copyNeeds(transaction: Database, renamings: Renaming[]): Promise<void> {
  const byFormerId = groupBy(renamings, ({ formerKey }) => contentId(formerKey));
  const stored = await transaction
    .select()
    .from(needs)
    .where(isAmong(needs.id, [...byFormerId.keys()]));
  await insertMissing(
    transaction,
    needs,
    stored.flatMap((row) =>
      (byFormerId.get(row.id) ?? []).map(({ key }) => ({ ...row, id: contentId(key), key })),
    ),
  );
}

/** Gives each rule its server's present key, with the needs, tools and alerts of the former one. */
export async function rekeyRules(transaction: Database): Promise<void> {
  const renamings = (await transaction.select().from(rules)).flatMap(({ id, rule, serverKey: formerKey }) => {
    const key = serverKeyOf(rule);
    return key && formerKey && key !== formerKey ? { id, key, formerKey } : [];
  });
  if (renamings.length === 0) return;
  await copyNeeds(transaction, renamings);
  for (const { id, key, formerKey } of renamings) {
    await transaction.update(rules).set({ serverKey: key }).where(eq(rules.id, id));
    const tools = await transaction
      .select()
      .from(observedTools)
      .where(eq(observedTools.serverKey, formerKey));
    await insertMissing(
      transaction,
      observedTools,
      tools.map((row) => ({ ...row, id: toolId(key, row.tool, row.digest), serverKey: key })),
    );
    await transaction.execute(sql`
      insert into ${alerts} select ${key}, code, subject, evidence, created_at from ${alerts} where server_key = ${formerKey}
      on conflict do nothing`);
  }
  // A repository keeps its key for what is not in a subdirectory.
  const formerKeys = renamings.map(({ formerKey }) => formerKey);
  for (const table of [observedTools, alerts])
    await transaction
      .delete(table)
      .where(
        sql`${isAmong(table.serverKey, formerKeys)} and not exists(select from ${rules} where ${rules.serverKey} = ${table.serverKey})`,
      );
}

/** The ids that a finding may have had. A flaw's could be that of any of its records, whatever their severities were. */
function formerIdsOf(finding: typeof findings.$inferSelect, serverKey: string): string[] {
  const { code, severity, subject, advisoryIds } = finding;
  if (code !== "known-vulnerability")
    return [causeId({ code, severity, serverKey, subject: subject ?? undefined })];
  return advisoryIds.flatMap((id) =>
    severities.map((each) => causeId({ code, severity: each, serverKey, subject: id })),
  );
}

async function follow(transaction: Database, renamings: Renaming[]): Promise<void> {
  await copyNeeds(transaction, renamings);
  const byServerId = groupBy(renamings, ({ key }) => contentId(key));
  const renamed = await transaction
    .select()
    .from(findings)
    .where(isAmong(findings.serverId, [...byServerId.keys()]));
  const byServer = groupBy(renamed, ({ serverId }) => serverId);
  const pairs = [...byServerId].flatMap(([id, same]) =>
    [...new Set(same.map(({ formerKey }) => formerKey))].flatMap((formerKey) => [
      { id, former: contentId(formerKey) },
      ...(byServer.get(id) ?? []).flatMap((finding) =>
        formerIdsOf(finding, formerKey).map((former) => ({ id: finding.id, former })),
      ),
    ]),
  );
  const keepFirstSighting = (table: typeof servers | typeof findings): SQL => sql`
    update ${table} as renamed set first_seen_at = earliest.at
    from (select pairs.id, min(first_seen_at) as at from pairs join ${table} as earlier on earlier.id = former group by 1) as earliest
    where renamed.id = earliest.id and earliest.at < renamed.first_seen_at`;
  await transaction.execute(sql`
    with pairs as (select * from json_to_recordset(${JSON.stringify(pairs)}::text::json) as pair(id uuid, former uuid)),
    of_servers as (${keepFirstSighting(servers)}), of_findings as (${keepFirstSighting(findings)}),
    announced as (
      insert into ${announcements} select pairs.id, true from pairs join ${announcements} on announcements.id = former on conflict do nothing
    )
    insert into ${acceptances} (finding_id, reason, expires_at, covers_until, created_by, created_at)
    select id, reason, expires_at, covers_until, created_by, created_at from pairs join ${acceptances} on finding_id = former
    order by expires_at desc on conflict do nothing`);
}

/** For the fleet's servers: needs, first sightings, announcements and acceptances. Assess the fleet first. */
export async function followFormerKeys(transaction: Database): Promise<void> {
  let after: SQL | undefined;
  for (;;) {
    const rows = await transaction
      .select({ id: launches.id, launch: launches.launch })
      .from(launches)
      .where(after)
      .orderBy(launches.id)
      .limit(LAUNCHES_AT_ONCE);
    const last = rows.at(-1);
    if (!last) return;
    const identities = rows.map(({ launch }) => identifyServer(launch));
    await follow(
      transaction,
      identities.flatMap(({ key, formerKey }) => (formerKey ? { key, formerKey } : [])),
    );
    after = gt(launches.id, last.id);
  }
}
