import { identifyServer } from "@ambit/policy/identity";
import { definitionOf } from "@ambit/policy/rules";
import type { Rule, RuleInput } from "@ambit/schema";
import type { Database } from "../platform/database.ts";
import { isExpired } from "../releases/policies.ts";
import { rules } from "./tables.ts";

export type RuleRow = typeof rules.$inferSelect;

export function toRule({ id, rule }: Pick<RuleRow, "id" | "rule">): Rule {
  return { ...rule, id };
}

/** Oldest first, with those that have expired. */
export async function readAllRules(db: Database): Promise<Rule[]> {
  const rows = await db.select({ id: rules.id, rule: rules.rule }).from(rules).orderBy(rules.id);
  return rows.map(toRule);
}

/** Oldest first, without those that have expired. */
export async function readDraftRules(db: Database): Promise<(Rule & { serverKey: string | null })[]> {
  const rows = await db
    .select({ id: rules.id, rule: rules.rule, serverKey: rules.serverKey })
    .from(rules)
    .orderBy(rules.id);
  const now = Date.now();
  return rows
    .filter((row) => !isExpired(row.rule, now))
    .map((row) => ({ ...toRule(row), serverKey: row.serverKey }));
}

/** Null for a URL pattern that names no one address. */
export function serverKeyOf(rule: RuleInput): string | null {
  const definition = definitionOf(rule);
  return definition ? identifyServer(definition).key : null;
}
