// Each of these runs in a transaction that holds the draft's lock.

import { MAX_RULES, type Rule, type RuleInput, type RuleRepeat } from "@ambit/schema";
import { gt, inArray, sql } from "drizzle-orm";
import { v7 as timeOrderedId } from "uuid";
import { type Database, idsOf, only } from "../../platform/database/database.ts";
import { readRow } from "../../platform/database/one-row.ts";
import { type ApiError, conflict } from "../../platform/errors.ts";
import { chunksOf, groupBy } from "../../platform/group-by.ts";
import { refuseUnseenChanges } from "../../platform/unseen-changes.ts";
import type { DraftEdit } from "../groups/draft-edit.ts";
import { readGroupNames } from "../groups/queries.ts";
import { isExpired } from "../groups/scope.ts";
import { describeBypassed, findBypassedByAdding } from "./bypassed.ts";
import { mergeRule } from "./merge.ts";
import { type RuleRow, readDraftRules, serverKeyOf, toRule } from "./queries.ts";
import { rules } from "./tables.ts";
import { refuseBadRules, ruleIdentity, tidyRule } from "./validation.ts";

const ROWS_PER_INSERT = 1000;
const RULES_PER_EVENT = 100;

/** An event for each rule would hold the audit log for seconds during a large import. */
function auditRules(edit: DraftEdit, action: string, list: (Rule & { before?: RuleInput })[]): void {
  for (const some of chunksOf(list, RULES_PER_EVENT))
    edit.audit(action, some.length === 1 ? only(some).id : `${some.length} rules`, { rules: some });
}

export function withId({ id, ...rule }: RuleInput & { id?: string }): Rule {
  return { id: id ?? timeOrderedId(), ...tidyRule(rule) };
}

export function duplicateRule(ruleId: string): ApiError {
  const message = `The rule ${ruleId} is for this launch already. Edit that rule instead.`;
  return conflict("duplicate-rule", message, { ruleId });
}

/** Adds each rule, or replaces the one with its id. The rules have been checked. */
export async function saveRules(edit: DraftEdit, list: Rule[]): Promise<RuleRow[]> {
  const { tx, author } = edit;
  const saved: RuleRow[] = [];
  for (const some of chunksOf(list, ROWS_PER_INSERT)) {
    const values = some.map(({ id, ...rule }) => ({
      id,
      rule,
      action: rule.action,
      serverKey: serverKeyOf(rule),
      identity: ruleIdentity(rule),
      createdBy: author.label,
    }));
    const ids = idsOf(some);
    const before = await tx.select().from(rules).where(inArray(rules.id, ids));
    const earlier = new Map(before.map((row) => [row.id, row.rule]));
    const rows = await tx
      .insert(rules)
      .values(values)
      .onConflictDoUpdate({
        target: rules.id,
        set: {
          rule: sql`excluded.rule`,
          action: sql`excluded.action`,
          serverKey: sql`excluded.server_key`,
          identity: sql`excluded.identity`,
          updatedAt: sql`now()`,
        },
      })
      .returning();
    const written = rows.map((row) => ({ ...toRule(row), before: earlier.get(row.id) }));
    const byAction = groupBy(written, (rule) => (rule.before ? "rule.changed" : "rule.created"));
    for (const action of ["rule.created", "rule.changed"] as const)
      auditRules(edit, action, byAction.get(action) ?? []);
    saved.push(...rows);
  }
  if ((await tx.$count(rules)) > MAX_RULES) {
    throw conflict("too-many-rules", `The draft holds at most ${MAX_RULES} rules. Delete some first.`);
  }
  return saved;
}

export async function deleteRules(edit: DraftEdit, ids: string[]): Promise<Rule[]> {
  const rows = await edit.tx.delete(rules).where(inArray(rules.id, ids)).returning();
  const deleted = rows.map(toRule);
  auditRules(edit, "rule.deleted", deleted);
  return deleted;
}

/** `seen` has the `updatedAt` that the caller read of each rule, by its id. */
export async function refuseUnseenEdits(db: Database, seen: Record<string, string> = {}): Promise<void> {
  const rows = await db
    .select()
    .from(rules)
    .where(inArray(rules.id, Object.keys(seen)));
  for (const { id, updatedAt } of rows)
    refuseUnseenChanges(
      "one of these rules",
      { updatedAt: updatedAt.toISOString() },
      { updatedAt: seen[id] },
    );
}

/** Someone may have added a stricter rule while these were being read. */
export async function refuseUnseenBypass(
  db: Database,
  inputs: RuleInput[],
  seenUntil: string,
): Promise<void> {
  const unseen = await readDraftRules(db, gt(rules.updatedAt, new Date(seenUntil)));
  const [bypassed] = inputs.flatMap((input) => findBypassedByAdding(input, unseen));
  if (!bypassed) return;
  const next = "That rule is newer than what you read. Nothing was saved. Reload, then decide again.";
  throw conflict("edit-conflict", `${describeBypassed(bypassed)} ${next}`);
}

/** Saves rules in place of any others that say the same. */
export async function imposeRules(edit: DraftEdit, list: Rule[]): Promise<void> {
  const ids = new Set(idsOf(list));
  const twins = await findByIdentity(edit.tx, list.map(ruleIdentity));
  const others = idsOf([...twins.values()]).filter((id) => !ids.has(id));
  await deleteRules(edit, others);
  await saveRules(edit, list);
}

/** Adds those that the draft lacks, and merges each of the others into the rule that it repeats. */
export async function addRules(
  edit: DraftEdit,
  inputs: (RuleInput & { id?: string })[],
): Promise<{ added: RuleRow[]; merged: RuleRow[]; existing: string[]; repeats: RuleRepeat[] }> {
  refuseBadRules(inputs, await readGroupNames(edit.tx));
  const { fresh, merged, existing, repeats } = await separateRepeats(edit.tx, inputs);
  const added = await saveRules(edit, fresh);
  return { added, merged: await saveRules(edit, merged), existing, repeats };
}

/** `merged` are the draft's rules that change. A rule that repeats an expired one takes its place. */
export async function separateRepeats(
  db: Database,
  inputs: (RuleInput & { id?: string })[],
): Promise<{ fresh: Rule[]; merged: Rule[]; existing: string[]; repeats: RuleRepeat[] }> {
  const wanted = inputs.map((input) => ({ input, identity: ruleIdentity(input) }));
  const held = await findByIdentity(
    db,
    wanted.map(({ identity }) => identity),
  );
  const fresh = new Map<string, Rule>();
  const merged = new Map<string, Rule>();
  const existing = new Set<string>();
  const repeats: RuleRepeat[] = [];
  for (const { input, identity } of wanted) {
    const twin = fresh.get(identity) ?? merged.get(identity) ?? held.get(identity);
    if (!twin || isExpired(twin, Date.now())) {
      fresh.set(identity, withId({ ...input, id: twin?.id ?? input.id }));
      continue;
    }
    const merge = mergeRule(twin, input);
    repeats.push(merge);
    if (!fresh.has(identity)) existing.add(twin.id);
    if (merge.changed.length > 0) (fresh.has(identity) ? fresh : merged).set(identity, merge.after);
  }
  // An id that was sent twice is saved once.
  const byId = new Map([...fresh.values()].map((rule) => [rule.id, rule]));
  return { fresh: [...byId.values()], merged: [...merged.values()], existing: [...existing], repeats };
}

export async function findByIdentity(db: Database, identities: string[]): Promise<Map<string, Rule>> {
  const rows = await db.select().from(rules).where(inArray(rules.identity, identities));
  return new Map(rows.map((row) => [row.identity, toRule(row)]));
}

export async function replaceRule(
  edit: DraftEdit,
  id: string,
  { seen, ...input }: RuleInput & { seen?: { updatedAt: string } },
): Promise<RuleRow[]> {
  const { updatedAt } = await readRow(edit.tx, rules, id, "rule");
  refuseUnseenChanges("this rule", { updatedAt: updatedAt.toISOString() }, seen);
  refuseBadRules([input], await readGroupNames(edit.tx));
  const [twin] = (await findByIdentity(edit.tx, [ruleIdentity(input)])).values();
  if (twin && twin.id !== id) throw duplicateRule(twin.id);
  return saveRules(edit, [withId({ ...input, id })]);
}
