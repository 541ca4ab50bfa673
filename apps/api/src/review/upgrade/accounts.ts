import { and, eq, isNull, sql } from "drizzle-orm";
import { devices } from "../../fleet/devices/tables.ts";
import { rowsOfAccount } from "../../fleet/inventory/account-rows.ts";
import { COUNTING_LOCK, recordChange, shareUploadLock } from "../../fleet/inventory/changes.ts";
import {
  accountSkills,
  accounts,
  findings,
  occurrences,
  servers,
  skills,
} from "../../fleet/inventory/tables.ts";
import { writeRows } from "../../fleet/inventory/write-rows.ts";
import { hashOfAccount } from "../../fleet/reports/accounts.ts";
import type { Database } from "../../platform/database/database.ts";
import { lockUntilCommit } from "../../platform/database/database.ts";
import { selectGiven } from "../../platform/database/many-rows.ts";
import { instance } from "../../platform/database/tables.ts";
import type { Context } from "../../platform/service/context.ts";
import { reassess } from "../assessment/reassess.ts";
import { takeRuleChanges } from "../assessment/rule-changes.ts";
import { alerts } from "../assessment/tables.ts";
import { recount } from "../counts/recount.ts";
import { announcements } from "../counts/tables.ts";
import { followFormerKeys, rekeyRules } from "./former-keys.ts";

const ACCOUNTS_AT_ONCE = 200;
/** So that the database writes on several cores while this process reads the next reports. */
const WRITERS = 3;
/** Stands in `instance` until the last step, which comes after every account has its hash. */
const UNFINISHED = "unfinished upgrade";

/** All that is known of how long an account has had what its stored report lists. */
const reportedAt = sql`(
  select coalesce(reported_at, enrolled_at) from ${accounts} join ${devices} on devices.id = device_id where accounts.id = account_id
)`;

/** Of the accounts that fall to this writer, on whichever replica. Gives how many it wrote. */
async function writeSome(transaction: Database, writer: number): Promise<number> {
  await lockUntilCommit(transaction, `upgrade ${writer}`);
  await shareUploadLock(transaction);
  const waiting = await transaction
    .select({
      id: accounts.id,
      report: accounts.report,
      usedNames: accounts.usedNames,
      platform: devices.platform,
    })
    .from(accounts)
    .innerJoin(devices, eq(devices.id, accounts.deviceId))
    .where(and(isNull(accounts.hash), sql`${accounts.id} % ${WRITERS} = ${writer}`))
    .orderBy(accounts.id)
    .limit(ACCOUNTS_AT_ONCE);
  if (waiting.length === 0) return 0;
  const byAccount = new Map(waiting.map((account) => [account.id, rowsOfAccount(account, account.platform)]));
  await writeRows(transaction, byAccount, reportedAt);
  await recordChange(transaction, { everything: true }, { isDecision: true });
  const written = waiting.map((account) => ({
    id: account.id,
    hash: hashOfAccount(account),
    ...byAccount.get(account.id)?.totals,
  }));
  await transaction.execute(sql`
    update ${accounts} set hash = given.hash, server_count = "serverCount", installation_count = "installationCount"
    from (${selectGiven(accounts, ["id", "hash", "serverCount", "installationCount"], written)}) as given
    where accounts.id = given.id`);
  return waiting.length;
}

/** What was there before the upgrade is as old as the earliest thing known of it, and is not news. */
async function backdate(transaction: Database): Promise<void> {
  await transaction.execute(sql`
    update ${skills} set first_seen_at = earlier.first_seen_at from ${skills} as earlier
    where earlier.id = skills.version_id and earlier.first_seen_at < skills.first_seen_at`);
  await reassess(transaction, undefined);
  await followFormerKeys(transaction);
  await transaction.execute(sql`
    update ${findings} set first_seen_at = least(first_seen_at, coalesce(
      (select created_at from ${alerts} join ${servers} on key = server_key
        where servers.id = server_id and alerts.code = findings.code and alerts.subject = findings.subject),
      (select first_seen_at from ${servers} where id = server_id),
      (select min(skills.first_seen_at) from ${occurrences} join ${accountSkills} using (account_id) join ${skills} on id = skill_id
        where finding_id = findings.id and starts_with(subject, skill ->> 'name'))
    )) where is_assessed`);
  await transaction.execute(sql`
    delete from ${announcements} where not exists(select from ${servers} where id = announcements.id)
      and not exists(select from ${findings} where id = announcements.id)`);
}

/**
 * Makes the rows of the accounts whose hash a migration has cleared, from their stored reports, and counts them. If it is
 * interrupted, the next start carries on.
 */
export async function upgradeAccounts({ db, log }: Context): Promise<void> {
  await db.transaction(async (transaction) => {
    await lockUntilCommit(transaction, "former keys");
    await rekeyRules(transaction);
  });
  const total = await db.$count(accounts, isNull(accounts.hash));
  if (total > 0) await db.insert(instance).values({ key: UNFINISHED, value: "" }).onConflictDoNothing();
  else if ((await db.$count(instance, eq(instance.key, UNFINISHED))) === 0) return;
  log.warn({ accounts: total }, "upgrading the stored reports before serving");
  await Promise.all(
    Array.from({ length: WRITERS }, async (_, writer) => {
      while ((await db.transaction((transaction) => writeSome(transaction, writer))) > 0);
    }),
  );
  await db.execute(sql`vacuum analyze`);
  await db.transaction(async (transaction) => {
    await lockUntilCommit(transaction, COUNTING_LOCK);
    await takeRuleChanges(transaction);
    await backdate(transaction);
    await recount(transaction);
    await transaction.delete(instance).where(eq(instance.key, UNFINISHED));
  });
  await db.execute(sql`analyze`);
}
