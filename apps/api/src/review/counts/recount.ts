import { isNotNull, sql } from "drizzle-orm";
import type { Changed } from "../../fleet/inventory/tables.ts";
import { accounts, changes, findings, installations, launches } from "../../fleet/inventory/tables.ts";
import type { Database } from "../../platform/database/database.ts";
import { idsOf, rowsOf } from "../../platform/database/database.ts";
import { isAmong, valuesOf } from "../../platform/database/many-rows.ts";
import { chunksOf } from "../../platform/group-by.ts";
import type { Reassessed } from "../assessment/reassess.ts";
import { reassess } from "../assessment/reassess.ts";
import { takeRuleChanges } from "../assessment/rule-changes.ts";
import { noteNews } from "./announce.ts";
import { reviseAccounts } from "./counted-accounts.ts";
import { eraseUnused } from "./erase.ts";
import { countAdvisories, lapsedAcceptances, settleFindings, summariseFindings } from "./findings.ts";
import { reviewLaunches, reviewMovedLaunches } from "./launches.ts";
import type { Ids } from "./sql.ts";
import { isIn, union } from "./sql.ts";
import { countedAccounts } from "./tables.ts";
import { tallies } from "./tallies.ts";
import type { Revision } from "./tally.ts";
import { addUp, dropEmpty } from "./tally.ts";

const ACCOUNTS_AT_ONCE = 5000;
/** Of recorded changes. More wait for the next round, which bounds this one's memory. */
const MOST_BYTES = 8 * 1024 * 1024;

type Kind = Exclude<keyof Changed, "accounts" | "everything">;

async function takeChanges(transaction: Database): Promise<Changed[]> {
  const taken = await transaction
    .delete(changes)
    .where(
      sql`id in (select id from (
        select id, sum(pg_column_size(changed)) over (order by is_decision desc, id) - pg_column_size(changed) as bytes_before from ${changes}
      ) as sized where bytes_before < ${MOST_BYTES})`,
    )
    .returning();
  return taken.map(({ changed }) => changed);
}

/** Gives the ids of what each tally changed. */
async function countRevision(transaction: Database, revision: Revision): Promise<Record<string, string[]>> {
  const touched: Record<string, string[]> = {};
  for (const [name, tally] of Object.entries(tallies))
    touched[name] = await addUp(transaction, revision, tally);
  await reviewMovedLaunches(transaction, revision, touched.launches ?? []);
  for (const [name, tally] of Object.entries(tallies))
    await dropEmpty(transaction, tally, touched[name] ?? []);
  return touched;
}

/** Empties the counts, and gives every account to be counted afresh. */
async function startAfresh(transaction: Database): Promise<Reassessed> {
  for (const table of [countedAccounts, ...Object.values(tallies).map((tally) => tally.table)])
    await transaction.delete(table);
  const assessed = await reassess(transaction, undefined);
  return { ...assessed, accounts: await valuesOf(transaction, accounts.id, isNotNull(accounts.countedIn)) };
}

async function assessChanges(
  transaction: Database,
  accountIds: number[],
  serverIds: Ids,
): Promise<Reassessed> {
  if (serverIds === "all") return startAfresh(transaction);
  const hasServer = sql`id in (select account_id from ${installations} where ${isIn(installations.serverId, serverIds)} and ended_at is null)`;
  const own = await reassess(transaction, isAmong(accounts.id, accountIds));
  const others = await reassess(transaction, hasServer, [...serverIds]);
  return {
    accounts: [...new Set([...accountIds, ...others.accounts])],
    findings: [...own.findings, ...others.findings],
    worsened: [...own.worsened, ...others.worsened],
  };
}

/** One round, in one transaction, so that all counts move together. Hold `COUNTING_LOCK`. */
export async function recount(transaction: Database): Promise<void> {
  // With the default cost of a look-up, the planner reads a whole table to find a few thousand rows.
  await transaction.execute(
    sql`select set_config('random_page_cost', '1.1', true), set_config('work_mem', '32MB', true)`,
  );
  const taken = await takeChanges(transaction);
  const rules = await takeRuleChanges(transaction);
  const isEverything = taken.some(({ everything }) => everything);

  function changed(kind: Kind): Ids {
    return isEverything ? "all" : union(taken.flatMap((change) => change[kind] ?? []));
  }
  function ofFindings(
    column: typeof findings.advisoryIds | typeof findings.serverId,
    ids: Ids,
  ): Promise<Ids> | Ids {
    return ids === "all" || ids.length === 0 ? ids : valuesOf(transaction, column, isIn(findings.id, ids));
  }

  const ruled = rules ? await valuesOf(transaction, launches.serverId, rules.toAssess) : [];
  // Read first, since assessing may take an advisory off these findings.
  const namedBefore = await ofFindings(findings.advisoryIds, changed("findings"));
  const assessed = await assessChanges(
    transaction,
    taken.flatMap((change) => change.accounts ?? []),
    union(changed("serversToAssess"), ruled),
  );
  const lapsed = idsOf(await rowsOf<{ id: string }>(transaction, lapsedAcceptances));
  let findingIds = union(changed("findings"), assessed.findings, lapsed);
  let serverIds = changed("servers");

  if (rules) await reviewLaunches(transaction, rules.toReview);
  for (const ids of chunksOf(assessed.accounts, ACCOUNTS_AT_ONCE)) {
    const touched = await reviseAccounts(transaction, ids, (revision) =>
      countRevision(transaction, revision),
    );
    findingIds = union(findingIds, touched.findings ?? []);
    serverIds = union(serverIds, touched.servers ?? []);
  }

  if (findingIds.length > 0) await settleFindings(transaction, findingIds);
  const namedNow = await ofFindings(findings.advisoryIds, findingIds);
  const advisoryIds = namedBefore === "all" || namedNow === "all" ? "all" : [...namedBefore, ...namedNow];
  if (advisoryIds.length > 0) await countAdvisories(transaction, advisoryIds);
  serverIds = union(serverIds, await ofFindings(findings.serverId, findingIds));
  await summariseFindings(transaction, serverIds);

  await noteNews(transaction, serverIds, findingIds, assessed.worsened);
  await eraseUnused(transaction, {
    findings: findingIds,
    launches: changed("launches"),
    entries: changed("entries"),
    skills: changed("skills"),
    servers: serverIds,
  });
}
