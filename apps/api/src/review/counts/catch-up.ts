import type { SQL } from "drizzle-orm";
import { lt, sql } from "drizzle-orm";
import pLimit, { type LimitFunction } from "p-limit";
import { readSettings } from "../../access/settings/queries.ts";
import { COUNTING_LOCK, recordChange } from "../../fleet/inventory/changes.ts";
import { accounts, changes, findings } from "../../fleet/inventory/tables.ts";
import type { Database } from "../../platform/database/database.ts";
import { lockUntilCommit, only, rowsOf } from "../../platform/database/database.ts";
import { valuesOf } from "../../platform/database/many-rows.ts";
import type { Api } from "../../platform/service/api.ts";
import type { Context } from "../../platform/service/context.ts";
import { DAY_MS, daysAgo } from "../../platform/time.ts";
import { hasRuleChanges } from "../assessment/rule-changes.ts";
import { acceptances } from "../assessment/tables.ts";
import { announce } from "./announce.ts";
import { lapsedAcceptances } from "./findings.ts";
import { recount } from "./recount.ts";

const RECOUNT_EVERY_MS = 500;
/** Longer, so that a flood of news is told by its size. */
const ANNOUNCE_EVERY_MS = 10_000;
/** Up to this many accounts a round takes so little time that pages wait for uploads too. */
const SMALL_FLEET = 1000;

const hasDecisions = sql`exists(select from ${changes} where is_decision) or ${hasRuleChanges} or exists(${lapsedAcceptances})`;
const hasUploads = sql`exists(select from ${changes})`;
const isSmall = sql`not exists(select from ${accounts} offset ${SMALL_FLEET})`;

async function holds(db: Database, condition: SQL): Promise<boolean> {
  return only(await rowsOf<{ holds: boolean }>(db, sql`select ${condition} as holds`)).holds;
}

/** A replica's callers take turns here, since each would hold a connection while it waited for the lock. */
const turns = new WeakMap<Database, LimitFunction>();

async function recountIf(db: Database, isNeeded: SQL): Promise<void> {
  if (!(await holds(db, isNeeded))) return;
  const inTurn = turns.get(db) ?? pLimit(1);
  turns.set(db, inTurn);
  await inTurn(() =>
    db.transaction(async (transaction) => {
      await lockUntilCommit(transaction, COUNTING_LOCK);
      if (await holds(transaction, isNeeded)) await recount(transaction);
    }),
  );
}

/** Afterwards the counts show every decision made so far. An upload shows within a round. Call it outside any transaction. */
export function catchUp(db: Database): Promise<void> {
  return recountIf(db, sql`${hasDecisions} or (${hasUploads} and ${isSmall})`);
}

/** For routes that read the counts: each first waits for `catchUp`. */
export function afterCatchingUp(api: Api, db: Database): Api {
  function waiting<Call, Answer>(handler: (call: Call) => Answer): (call: Call) => Promise<Awaited<Answer>> {
    return async (call): Promise<Awaited<Answer>> => {
      await catchUp(db);
      return await handler(call);
    };
  }
  return {
    ...api,
    route: (key, handler, options) => api.route(key, waiting(handler), options),
    list: (key, handler) => api.list(key, waiting(handler)),
  };
}

export function countsFeature(api: Api, { db }: Context): void {
  function recountChanges(): Promise<void> {
    return recountIf(db, sql`${hasUploads} or ${hasDecisions}`);
  }

  api.job("recount", RECOUNT_EVERY_MS, recountChanges);
  api.job("announce", ANNOUNCE_EVERY_MS, () => recountChanges().then(() => announce(db)));
  api.job("expire findings", DAY_MS, async () => {
    const longAgo = daysAgo((await readSettings(db)).historyDays);
    await db.delete(acceptances).where(lt(acceptances.expiresAt, longAgo));
    const expired = await valuesOf(db, findings.id, lt(findings.closedAt, longAgo));
    await recordChange(db, { findings: expired }, { isDecision: false });
  });
}
