import { sql } from "drizzle-orm";
import type { Database } from "../../platform/database/database.ts";
import type { Changed } from "./tables.ts";
import { accountSkills, changes, installations, occurrences } from "./tables.ts";

/** Held while the fleet is counted, and by whatever deletes an account. */
export const COUNTING_LOCK = "counting";
/** Uploads share it. What nobody has any more is deleted only while none of them can be about to use it. */
export const UPLOAD_LOCK = "uploads";

export async function shareUploadLock(transaction: Database): Promise<void> {
  await transaction.execute(sql`select pg_advisory_xact_lock_shared(hashtext(${UPLOAD_LOCK}))`);
}

/** Call it in the transaction that makes the change. */
export async function recordChange(
  transaction: Database,
  changed: Changed,
  { isDecision }: { isDecision: boolean },
): Promise<void> {
  await transaction.insert(changes).values({ changed, isDecision });
}

/** For when accounts move, leave, come back or change owners. Of those about to be deleted, it names all that they had. */
export async function recordAccountsChanged(
  transaction: Database,
  changed: { id: number }[],
  { isDecision, isDeletion }: { isDecision: boolean; isDeletion?: true },
): Promise<void> {
  const ids = changed.map(({ id }) => id);
  if (ids.length === 0) return;
  const { serverId: servers, launchId: launches, entryId: entries } = installations;
  const columns = {
    findings: occurrences.findingId,
    ...(isDeletion && { servers, launches, entries, skills: accountSkills.skillId }),
  };
  const named = Object.entries(columns).map(
    ([kind, column]) => sql`${kind}::text, array(
      select distinct ${column} from ${column.table} where account_id = any(${sql.param(ids)}::int[]))`,
  );
  await transaction.execute(sql`
    insert into ${changes} (is_decision, changed)
    values (${isDecision}, jsonb_build_object('accounts', ${sql.param(ids)}::int[], ${sql.join(named, sql`, `)}))`);
}
