import { identifyServer } from "@ambit/launch/identity";
import { definitionOf } from "@ambit/policy/rules";
import type { Rule, RuleInput } from "@ambit/schema";
import { max, type SQL, sql } from "drizzle-orm";
import { type Database, only, rowsOf } from "../../platform/database/database.ts";
import { isExpired } from "../groups/scope.ts";
import { rules } from "./tables.ts";

export type RuleRow = typeof rules.$inferSelect;

/** The id comes first: on Node 20, a key that is added after a spread gives each object a hidden class of its own. */
export function toRule({ id, rule }: Pick<RuleRow, "id" | "rule">): Rule {
  return { id, ...rule };
}

/** Changes with any write to the rules, since each write gives its row a new transaction id. */
const rulesVersion = sql`select count(*) || ' ' || coalesce(sum(xmin::text::bigint), 0) as version from rules`;

const lastRead = new WeakMap<Database, { version: string; all: readonly Rule[] }>();

/**
 * Oldest first, with those that have expired. The same array until a rule is written, so that the work done on it is
 * kept. `snapshot` is a read-only, repeatable-read transaction on `db`.
 */
export async function readAllRules(db: Database, snapshot: Database): Promise<readonly Rule[]> {
  const { version } = only(await rowsOf<{ version: string }>(snapshot, rulesVersion));
  const last = lastRead.get(db);
  if (last?.version === version) return last.all;
  const rows = await snapshot.select({ id: rules.id, rule: rules.rule }).from(rules).orderBy(rules.id);
  const all = rows.map(toRule);
  lastRead.set(db, { version, all });
  return all;
}

/** Oldest first, without those that have expired. */
export async function readDraftRules(
  db: Database,
  where?: SQL,
): Promise<(Rule & { serverKey: string | null })[]> {
  const rows = await db
    .select({ id: rules.id, rule: rules.rule, serverKey: rules.serverKey })
    .from(rules)
    .where(where)
    .orderBy(rules.id);
  const now = Date.now();
  return rows
    .filter((row) => !isExpired(row.rule, now))
    .map((row) => ({ serverKey: row.serverKey, ...toRule(row) }));
}

export async function readLastWrite(db: Database): Promise<Date> {
  return only(await db.select({ at: max(rules.updatedAt) }).from(rules)).at ?? new Date(0);
}

/** Null for a URL pattern that names no one address. */
export function serverKeyOf(rule: RuleInput): string | null {
  if (rule.server !== undefined) return rule.server;
  const definition = definitionOf(rule);
  return definition ? identifyServer(definition).key : null;
}
