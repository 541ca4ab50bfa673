import type { PlacedLaunch } from "@ambit/launch/identity";
import { severities } from "@ambit/schema";
import type { SQL } from "drizzle-orm";
import { and, eq, isNotNull, or, sql } from "drizzle-orm";
import { heldInstallations } from "../../fleet/inventory/held.ts";
import { ANY_PLACE } from "../../fleet/inventory/ids.ts";
import type { Entry } from "../../fleet/inventory/tables.ts";
import {
  accountSkills,
  accounts,
  entries,
  findings,
  installations,
  launches,
  occurrences,
  skills,
} from "../../fleet/inventory/tables.ts";
import { contentIdIn } from "../../platform/database/content-id.ts";
import type { Database } from "../../platform/database/database.ts";
import { idsOf, rowsOf } from "../../platform/database/database.ts";
import {
  columnList,
  insertMissing,
  isAmong,
  replaceRows,
  selectGiven,
} from "../../platform/database/many-rows.ts";
import { giveWay } from "../../platform/give-way.ts";
import { chunksOf } from "../../platform/group-by.ts";
import type { Assessed } from "./assess.ts";
import { assessLaunch, assessSkill } from "./assess.ts";
import { readGrounds } from "./grounds.ts";
import { mayHaveRuleFindings } from "./rule-changes.ts";
import { advisoryPackages, alerts, knownBadSkills } from "./tables.ts";
import { unlessItFails } from "./unless-it-fails.ts";

const ACCOUNTS_AT_ONCE = 2000;

/** The ids of those that changed. */
export interface Reassessed {
  accounts: number[];
  findings: string[];
  /** The findings whose severity rose, or whose package turned out to be malicious. */
  worsened: string[];
}

type Held = { launch: PlacedLaunch; keys: string[]; entry: Entry; group: string; accountIds: number[] };

interface Found extends Assessed {
  accountIds: number[];
}

/** A condition on `launches` that leaves out the many of which there can be nothing to say. */
const isOfConcern = sql`(
  exists(select from ${advisoryPackages} where package_key = any(${launches.lookUpKeys} || ${launches.packageKey}))
  or ${mayHaveRuleFindings}
  or ${launches.serverId} in (select ${contentIdIn(alerts.serverKey)} from ${alerts})
)`;

async function onLaunches(transaction: Database, scope: SQL | undefined): Promise<Found[]> {
  const held = await rowsOf<Held>(
    transaction,
    sql`
      select launch, keys, entry, "group", "accountIds" from (
        select launch_id, entry_id, counted_in as "group", array_agg(account_id) as "accountIds"
        from ${heldInstallations} where ${scope} group by 1, 2, 3
      ) as held join ${entries} on entries.id = entry_id,
      lateral (select launch, look_up_keys as keys from ${launches} where launches.id = launch_id and ${isOfConcern} offset 0) as concerned`,
  );
  if (held.length === 0) return [];
  const grounds = await readGrounds(
    transaction,
    held.map(({ launch }) => launch),
    held.flatMap(({ keys }) => keys),
  );
  const all: Found[] = [];
  for (const { launch, entry, group, accountIds } of held) {
    await giveWay();
    for (const found of unlessItFails(() => assessLaunch({ launch, ...entry }, group, grounds), []))
      all.push({ accountIds, ...found });
  }
  return all;
}

/** A condition on `skills`. */
export const isKnownBad = sql<boolean>`(
  lower(${skills.skill} ->> 'name') = any(array(select lower(name) from ${knownBadSkills} where name is not null))
  or ${skills.skill} ->> 'digest' = any(array(select digest from ${knownBadSkills} where digest is not null))
)`;

async function onSkills(transaction: Database, accountIds: number[]): Promise<Found[]> {
  const badSkills = await transaction.select().from(knownBadSkills).orderBy(knownBadSkills.id);
  if (badSkills.length === 0) return [];
  const held = await transaction
    .select({ skill: skills.skill, accountId: accountSkills.accountId })
    .from(accountSkills)
    .innerJoin(skills, eq(skills.id, accountSkills.skillId))
    .where(and(isAmong(accountSkills.accountId, accountIds), isKnownBad));
  return held.flatMap(({ skill, accountId }) =>
    assessSkill(skill, badSkills).map((found) => ({ accountIds: [accountId], ...found })),
  );
}

/**
 * Gives those whose wording or severity changed. The advice depends on the version, so by itself it changes
 * only when everyone with the server is assessed, and does not swing with each upload.
 */
async function saveFindings(
  transaction: Database,
  all: Assessed["row"][],
  isOfEveryone: boolean,
): Promise<{ id: string; isWorse: boolean }[]> {
  const rows = [...new Map(all.map((row) => [row.id, row])).values()];
  if (rows.length === 0) return [];
  const fields = ["id", "severity", "subject", "evidence", "fix", "advisoryIds", "isMalicious"] as const;
  await insertMissing(transaction, findings, rows);
  const worstFirst = sql`${sql.param(severities)}::text[]`;
  return rowsOf(
    transaction,
    sql`
      update ${findings} set (${columnList(fields.slice(1))}) =
        (given.severity, given.subject, given.evidence, given.fix, "advisoryIds", "isMalicious")
      from (${selectGiven(findings, fields, rows)}) as given join ${findings} as earlier using (id)
      where findings.id = given.id and (
        (findings.severity, findings.subject, findings.evidence, findings.advisory_ids, findings.is_malicious)
          is distinct from (given.severity, given.subject, given.evidence, "advisoryIds", "isMalicious")
        or (${isOfEveryone} and findings.fix is distinct from given.fix))
      returning findings.id, "isMalicious" > earlier.is_malicious
        or array_position(${worstFirst}, given.severity) < array_position(${worstFirst}, earlier.severity) as "isWorse"`,
  );
}

async function reassessSome(
  transaction: Database,
  accountIds: number[],
  serverIds: string[] | undefined,
  isOfEveryone: boolean,
): Promise<Reassessed> {
  const held = and(isAmong(accounts.id, accountIds), serverIds && isAmong(installations.serverId, serverIds));
  const found = [
    ...(await onLaunches(transaction, held)),
    ...(serverIds ? [] : await onSkills(transaction, accountIds)),
  ];
  const reworded = await saveFindings(
    transaction,
    found.map(({ row }) => row),
    isOfEveryone,
  );
  const wanted = found.flatMap(({ row, accountIds: ids }) =>
    ids.map((accountId) => ({ accountId, findingId: row.id, placeId: ANY_PLACE })),
  );
  const fields = ["accountId", "findingId", "placeId"] as const;
  const isInScope = and(findings.isAssessed.getSQL(), serverIds && isAmong(findings.serverId, serverIds));
  const changed = await replaceRows<{ accountId: number; findingId: string }>(transaction, occurrences, {
    scope: and(
      isAmong(occurrences.accountId, accountIds),
      sql`finding_id in (select id from ${findings} where ${isInScope})`,
    ),
    fields,
    wanted: selectGiven(occurrences, fields, wanted),
    seenAt: sql`statement_timestamp()`,
  });
  return {
    accounts: changed.map(({ accountId }) => accountId),
    findings: [...new Set([...idsOf(reworded), ...changed.map(({ findingId }) => findingId)])],
    worsened: idsOf(reworded.filter(({ isWorse }) => isWorse)),
  };
}

/**
 * Brings the assessed occurrences of some accounts up to date, or only those on some servers. Retired and revoked
 * devices keep theirs, since nobody knows what they have now.
 */
export async function reassess(
  transaction: Database,
  which: SQL | undefined,
  serverIds?: string[],
): Promise<Reassessed> {
  const rows = await transaction
    .select({ id: accounts.id })
    .from(accounts)
    .where(and(which, or(isNotNull(accounts.countedIn), isNotNull(accounts.endedAt))))
    .orderBy(accounts.id);
  const isOfEveryone = which === undefined || serverIds !== undefined;
  const parts: Reassessed[] = [];
  for (const ids of chunksOf(idsOf(rows), ACCOUNTS_AT_ONCE))
    parts.push(await reassessSome(transaction, ids, serverIds, isOfEveryone));
  return {
    accounts: parts.flatMap((part) => part.accounts),
    findings: parts.flatMap((part) => part.findings),
    worsened: parts.flatMap((part) => part.worsened),
  };
}
