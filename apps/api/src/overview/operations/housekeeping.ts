import { and, isNull, lt, sql } from "drizzle-orm";
import { setupTokens } from "../../access/auth/tables.ts";
import { mails } from "../../access/mail/tables.ts";
import { readSettings } from "../../access/settings/queries.ts";
import { sessions } from "../../access/users/tables.ts";
import { outbox } from "../../access/webhooks/tables.ts";
import { requests } from "../../fleet/requests/tables.ts";
import { type Database, rowsOf } from "../../platform/database/database.ts";
import { attempts } from "../../platform/database/tables.ts";
import type { Api } from "../../platform/service/api.ts";
import type { Context } from "../../platform/service/context.ts";
import { daysAgo, HOUR_MS, MINUTE_MS } from "../../platform/time.ts";

/** The embedded database has no autovacuum. Without this it would grow for ever and plan from no statistics. */
async function vacuumChangedTables(db: Database): Promise<void> {
  const changed = await rowsOf<{ name: string }>(
    db,
    sql`select s.relname as name from pg_stat_user_tables s join pg_class c on c.oid = s.relid
        where s.schemaname = 'public' and s.n_mod_since_analyze > 200 + 0.1 * c.reltuples`,
  );
  for (const { name } of changed) await db.execute(sql`vacuum (analyze) ${sql.identifier(name)}`);
}

export function housekeepingFeature(api: Api, { db, config }: Context): void {
  api.job("forget-expired", HOUR_MS, async () => {
    const now = new Date();
    await db.delete(sessions).where(lt(sessions.expiresAt, now));
    await db.delete(setupTokens).where(lt(setupTokens.expiresAt, now));
    await db.delete(attempts).where(lt(attempts.resetsAt, now));
    await db.delete(outbox).where(and(isNull(outbox.dueAt), lt(outbox.createdAt, daysAgo(30))));
    const longAgo = daysAgo((await readSettings(db)).historyDays);
    await db.delete(mails).where(lt(mails.createdAt, longAgo));
    await db.delete(requests).where(lt(requests.answeredAt, longAgo));
  });
  if (config.DATABASE_URL) return;
  api.job("vacuum", MINUTE_MS, async () => {
    await db.execute(sql`select pg_stat_force_next_flush()`);
    await vacuumChangedTables(db);
  });
}
