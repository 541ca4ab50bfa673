import type { AccountReport } from "@ambit/schema";
import { sql } from "drizzle-orm";
import { deviceRefusal } from "../auth/access.ts";
import { type Database, only } from "../platform/database.ts";
import { factsOf } from "./account-facts.ts";
import { contentId } from "./content-id.ts";
import { FactIds, type ResolvedFacts } from "./fact-ids.ts";
import { prepared } from "./prepared.ts";
import { SharedTransactions } from "./shared-transactions.ts";
import { cohortOfDevice, PURGE_LOCK } from "./tallying.ts";

export interface AccountState {
  report: AccountReport;
  usedNames: string[] | null;
}

export interface StoredAccount {
  name: string;
  hash: string;
  factIds: number[];
  usedNames: string[] | null;
  /** Null unless `readsReports` was set. */
  report: AccountReport | null;
}

export interface Rewrite {
  /** Set by an upload of the report itself. */
  upload?: { hash: string; partial: boolean };
  readsReports: boolean;
  /** Gives every account that the device is to have. It runs again if its transaction is rolled back. */
  decide: (
    stored: Map<string, StoredAccount>,
    transaction: Database,
  ) => AccountState[] | Promise<AccountState[]>;
}

/** The row lock keeps moves and other uploads of this device waiting; the shared lock does the same to a purge. */
const lockDevice = prepared<{ id: string; hash: string | null; partial: boolean | null }, { cohort: string }>(
  "lock_device",
  ({ id, hash, partial }) => sql`
    update devices set
      report_hash = coalesce(${hash}::text, report_hash),
      reported_at = case when ${hash}::text is null then reported_at else now() end,
      partial = coalesce(${partial}::boolean, partial),
      last_seen_at = coalesce(last_seen_at, now())
    where id = ${id}::uuid and revoked_at is null
    returning ${cohortOfDevice} as cohort, pg_advisory_xact_lock_shared(hashtext('${sql.raw(PURGE_LOCK)}'))::text`,
);

const readAccounts = prepared<
  { id: string; readsReports: boolean },
  { purges: number | null; accounts: StoredAccount[] | null }
>(
  "read_accounts",
  ({ id, readsReports }) => sql`
    select (select value from revisions where name = 'purges') as purges,
      json_agg(json_build_object(
        'name', name, 'hash', hash, 'factIds', fact_ids, 'usedNames', used_names,
        'report', case when ${readsReports}::boolean then report end
      )) as accounts
    from accounts where device_id = ${id}::uuid`,
);

const writeAccount = prepared<
  Record<"id" | "name" | "hash" | "factIds" | "report" | "cohort" | "added" | "removed", string> & {
    usedNames: string | null;
    installationCount: number;
    serverCount: number;
  },
  never
>(
  "write_account",
  (value) => sql`
    with written as (
      insert into accounts (device_id, name, hash, fact_ids, installation_count, server_count, used_names, report)
      values (
        ${value.id}::uuid, ${value.name}::text, ${value.hash}::text, ${value.factIds}::text::int[], ${value.installationCount}::int,
        ${value.serverCount}::int, ${value.usedNames}::text::jsonb, ${value.report}::text::json
      )
      on conflict (device_id, name) do update set
        hash = excluded.hash, fact_ids = excluded.fact_ids, installation_count = excluded.installation_count,
        server_count = excluded.server_count, used_names = excluded.used_names, report = excluded.report
    )
    insert into fact_changes (cohort, added, removed)
    values (${value.cohort}::text, ${value.added}::text::int[], ${value.removed}::text::int[])`,
);

const deleteAccount = prepared<{ id: string; name: string; cohort: string }, never>(
  "delete_account",
  ({ id, name, cohort }) => sql`
    with deleted as (delete from accounts where device_id = ${id}::uuid and name = ${name}::text returning fact_ids)
    insert into fact_changes (cohort, added, removed) select ${cohort}::text, '{}', fact_ids from deleted`,
);

function arrayText(ids: number[], without: number[] = []): string {
  const excluded = new Set(without);
  return `{${ids.filter((id) => !excluded.has(id)).join(",")}}`;
}

function changedAccounts(next: AccountState[], stored: Map<string, StoredAccount>): ChangedAccount[] {
  return next.flatMap(({ report, usedNames }) => {
    const text = { report: JSON.stringify(report), usedNames: usedNames && JSON.stringify(usedNames) };
    const hash = contentId(`${text.report}${text.usedNames}`);
    if (stored.get(report.name)?.hash === hash) return [];
    return [{ name: report.name, hash, ...text, ...factsOf(report, usedNames) }];
  });
}

type ChangedAccount = ReturnType<typeof factsOf> & {
  name: string;
  hash: string;
  report: string;
  usedNames: string | null;
};

interface Upload extends Rewrite {
  id: string;
}

/** Gives nothing for a device that is revoked or deleted. */
async function rewrite(
  transaction: Database,
  factIds: FactIds,
  { id, upload, readsReports, decide }: Upload,
): Promise<ResolvedFacts | undefined> {
  // Sent together, and run in this order: the second statement sees all that the lock waited for.
  const [[device], found] = await Promise.all([
    lockDevice(transaction, { id, hash: upload?.hash ?? null, partial: upload?.partial ?? null }),
    readAccounts(transaction, { id, readsReports }),
  ]);
  if (!device) return undefined;
  const { cohort } = device;
  const { purges, accounts } = only(found);
  const stored = new Map(accounts?.map((account) => [account.name, account]));
  const next = await decide(stored, transaction);
  const changed = changedAccounts(next, stored);
  const facts = await factIds.resolve(
    transaction,
    changed.flatMap(({ texts }) => texts),
    purges ?? 0,
  );

  for (const { texts, ...account } of changed) {
    const [before, after] = [stored.get(account.name)?.factIds ?? [], texts.map(facts.idOf)];
    const ids = {
      factIds: arrayText(after),
      added: arrayText(after, before),
      removed: arrayText(before, after),
    };
    await writeAccount(transaction, { id, cohort, ...account, ...ids });
  }
  for (const { report } of next) stored.delete(report.name);
  for (const name of stored.keys()) await deleteAccount(transaction, { id, name, cohort });
  return facts;
}

const writers = new WeakMap<Database, SharedTransactions<Upload, ResolvedFacts | undefined>>();

function writerOf(db: Database): SharedTransactions<Upload, ResolvedFacts | undefined> {
  const known = writers.get(db);
  if (known) return known;
  const factIds = new FactIds();
  const writer = new SharedTransactions(db, (transaction, upload: Upload) =>
    rewrite(transaction, factIds, upload),
  );
  writers.set(db, writer);
  return writer;
}

/** Replaces all of a device's accounts or none, writing only those that changed and what changed about their facts. */
export async function rewriteAccounts(db: Database, id: string, change: Rewrite): Promise<void> {
  const facts = await writerOf(db).run({ id, ...change });
  if (!facts) throw deviceRefusal();
  facts.remember();
}
