import type { DraftRule, Page, Parsed } from "@ambit/schema";
import { and, eq, inArray, or, sql } from "drizzle-orm";
import { anyHolds, type Database, idsOf } from "../../platform/database/database.ts";
import { readPage } from "../../platform/paging.ts";
import { readGroupNames } from "../../policy/groups/queries.ts";
import { appliesTo, isExpired } from "../../policy/groups/scope.ts";
import { type RuleRow, toRule } from "../../policy/rules/queries.ts";
import { VariableReaders } from "../../policy/rules/shared-variables.ts";
import { rules } from "../../policy/rules/tables.ts";
import { readCurrentReleases } from "../stored/current.ts";
import { ruleText } from "../stored/policies.ts";
import { Texts } from "../stored/texts.ts";

function statusOf(row: RuleRow, released: number, wanted: number): DraftRule["status"] {
  if (isExpired(row.rule, Date.now())) return "expired";
  if (released === 0) return "draft";
  return released < wanted ? "partly released" : "released";
}

/** Gives a function that holds each of these rows against what the groups have released. */
export async function describeRules(
  db: Database,
  rows: RuleRow[],
  readers: VariableReaders,
): Promise<(row: RuleRow) => DraftRule> {
  const ids = new Set(idsOf(rows));
  const texts = new Texts(db);
  const groups = [...(await readGroupNames(db))];
  const released = new Map<string, Set<string>>();
  for (const [group, { build }] of await readCurrentReleases(db)) {
    const policy = await texts.readRulesAndSettings(build);
    released.set(group, new Set(policy.rules.filter((rule) => ids.has(rule.id)).map(ruleText)));
  }
  return (row) => {
    const rule = toRule(row);
    const wanted = groups.filter((group) => appliesTo(rule, group));
    const releasedTo = wanted.filter((group) => released.get(group)?.has(ruleText(rule)));
    return {
      ...rule,
      serverKey: row.serverKey,
      status: statusOf(row, releasedTo.length, wanted.length),
      releasedTo,
      sharedVariables: readers.sharedBy(row),
      createdBy: row.createdBy,
      createdAt: row.createdAt.toISOString(),
      updatedAt: row.updatedAt.toISOString(),
    };
  };
}

const searchedText = sql`concat_ws(' ', ${rules.serverKey}, ${rules.rule}->>'name', ${rules.rule}->>'owner',
  ${rules.rule}->>'reason', ${rules.rule}->>'serverUrl', ${rules.rule}->>'digest',
  (select string_agg(word, ' ') from jsonb_array_elements_text(${rules.rule}->'serverCommand') word))`;

export async function listRules(
  db: Database,
  query: Parsed<"GET /rules", "query">,
): Promise<Page<DraftRule>> {
  const { q, action, group, serverKey, sort } = query;
  const readers = await VariableReaders.read(db);
  const matching = and(
    anyHolds([searchedText], q),
    query.variables && inArray(rules.id, readers.sharingRuleIds()),
    action && eq(rules.action, action),
    serverKey ? eq(rules.serverKey, serverKey) : undefined,
    group ? or(sql`${rules.rule}->'groups' is null`, sql`${rules.rule}->'groups' ? ${group}`) : undefined,
  );
  const order = { columns: [rules.id], descending: sort === "newest" };
  const page = await readPage(query, order, matching, (position) =>
    db.select({ row: rules, position }).from(rules),
  );
  const rows = page.items.map(({ row }) => row);
  return { ...page, items: rows.map(await describeRules(db, rows, readers)) };
}
