import { lookUpKeysOfRule } from "@ambit/policy/server-rules";
import type { SQL } from "drizzle-orm";
import { and, eq, sql } from "drizzle-orm";
import { findings, launches } from "../../fleet/inventory/tables.ts";
import { contentIdIn } from "../../platform/database/content-id.ts";
import type { Database } from "../../platform/database/database.ts";
import { insertMissing, selectGiven } from "../../platform/database/many-rows.ts";
import { rules } from "../../policy/rules/tables.ts";
import { mayBeOneOf, mayMatch } from "./draft.ts";
import { reviewedRules } from "./tables.ts";

const LATEST_TIME = Date.UTC(9999, 0);

const isApplied = and(eq(reviewedRules.id, rules.id), eq(reviewedRules.updatedAt, rules.updatedAt));
/** Either way, so that a rule is taken up again after a clock that was ahead has been corrected. */
const hasCrossedExpiry = sql`(${reviewedRules.expiresAt} <= now()) <> (${reviewedRules.lookUpKeys} = '{}')`;
const isOutdated = sql`${hasCrossedExpiry} or not exists(select from ${rules} where ${isApplied})`;
const isNew = sql`not exists(select from ${reviewedRules} where ${isApplied})`;

/** Whether a rule has been added, changed or deleted, or has expired, since the last `takeRuleChanges`. */
export const hasRuleChanges = sql`(exists(select from ${reviewedRules} where ${isOutdated}) or exists(select from ${rules} where ${isNew}))`;

/** A condition on `launches`: those that an exact deny or a rule with a digest might match. */
export const mayHaveRuleFindings = sql`${launches.lookUpKeys} && array(select distinct unnest(look_up_keys) from ${reviewedRules} where raises_findings)`;

/**
 * A condition on `launches`. Rules raise nothing about a server that is allowed everywhere with no digest, so its many
 * launches need no assessing. The exception is a server with such findings already, which may have to close.
 */
const isOfPlainlyAllowedServer = sql`${launches.serverId} in (
  select ${contentIdIn(rules.serverKey)} from ${rules} join ${reviewedRules} using (id)
  where action = 'allow' and server_key is not null and look_up_keys <> '{}' group by server_key
  having bool_or(coalesce(rule -> 'groups', '[]') = '[]' and not rule ? 'platforms') and not bool_or(raises_findings)
  except select server_id from ${findings} where code in ('digest-drift', 'denied-server-relaunched')
)`;

/** Conditions on `launches`. */
export interface RuleChanges {
  toReview: SQL;
  /** Those whose findings may change too. */
  toAssess: SQL;
}

/** The expiry is read here and not in SQL, since a rule may hold a year or an offset that PostgreSQL refuses. */
function reviewedRow(
  { id, rule, updatedAt }: typeof rules.$inferSelect,
  now: Date,
): typeof reviewedRules.$inferSelect {
  const expiresAt = rule.expiresAt
    ? new Date(Math.min(Math.max(Date.parse(rule.expiresAt), 0), LATEST_TIME))
    : null;
  const isExactDeny = rule.action === "deny" && rule.server === undefined;
  return {
    id,
    updatedAt,
    expiresAt,
    lookUpKeys: expiresAt && expiresAt <= now ? [] : lookUpKeysOfRule(rule),
    raisesFindings: isExactDeny || rule.digest !== undefined || rule.digests !== undefined,
  };
}

/** For when this version may give rules other look-up keys. Review every launch afterwards. */
export async function refreshRuleKeys(transaction: Database): Promise<void> {
  const rows = (await transaction.select().from(rules)).map(({ id, rule }) => ({
    id,
    lookUpKeys: lookUpKeysOfRule(rule),
  }));
  await transaction.execute(sql`
    update ${reviewedRules} set look_up_keys = "lookUpKeys"
    from (${selectGiven(reviewedRules, ["id", "lookUpKeys"], rows)}) as given
    where reviewed_rules.id = given.id and look_up_keys not in ('{}', "lookUpKeys")`);
}

/** Undefined when no launch can be concerned. */
export async function takeRuleChanges(transaction: Database): Promise<RuleChanges | undefined> {
  const gone = await transaction.delete(reviewedRules).where(isOutdated).returning();
  const fresh = await transaction
    .select({ row: rules, now: sql`now()`.mapWith(reviewedRules.updatedAt) })
    .from(rules)
    .where(isNew);
  const added = fresh.map(({ row, now }) => reviewedRow(row, now));
  // A rule that was edited between the two statements is outdated at the next call.
  await insertMissing(transaction, reviewedRules, added);

  const changed = [...gone, ...added].filter(({ lookUpKeys }) => lookUpKeys.length > 0);
  if (changed.length === 0) return undefined;
  const concerned = mayMatch(changed.flatMap((rule) => rule.lookUpKeys));
  const raising = mayMatch(changed.flatMap((rule) => (rule.raisesFindings ? rule.lookUpKeys : [])));
  const commands = fresh.map(({ row: { rule } }) =>
    rule.action === "deny" ? rule.serverCommand : undefined,
  );
  const onlyDeniesCommands = gone.length === 0 && commands.every((command) => command !== undefined);
  return {
    toReview: onlyDeniesCommands ? mayBeOneOf(commands) : concerned,
    // Any other rule matters too where it stands beside an exact deny or a digest.
    toAssess: sql`${concerned} and (${raising} or ${mayHaveRuleFindings}) and not ${isOfPlainlyAllowedServer}`,
  };
}
