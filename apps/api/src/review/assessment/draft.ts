import type { PlacedLaunch } from "@ambit/launch/identity";
import { identifyServer } from "@ambit/launch/identity";
import { createRuleFinder, type RuleFinder } from "@ambit/policy/release";
import { extendRule, type LaunchInUse, lookUpKeysOfRule } from "@ambit/policy/server-rules";
import type { Acceptance, LaunchReview, Platform, Rule } from "@ambit/schema";
import type { SQL } from "drizzle-orm";
import { eq, sql } from "drizzle-orm";
import { launches } from "../../fleet/inventory/tables.ts";
import { type Database, rowsOf } from "../../platform/database/database.ts";
import { groupBy } from "../../platform/group-by.ts";
import { appliesOn, appliesTo } from "../../policy/groups/scope.ts";
import { toRule } from "../../policy/rules/queries.ts";
import { rules } from "../../policy/rules/tables.ts";
import { readBlockingAcceptances } from "./acceptances.ts";
import { isReplaced } from "./replacement.ts";
import { reviewedRules } from "./tables.ts";

export const MOST_KEYS_FOR_INDEX = 300;

/** The draft rules of one group, indexed for review. */
export interface GroupDraft {
  /** A launch's findings and digest can only move it from `approved` to `left out`, so the queue needs neither. */
  reviewOf: (launch: LaunchInUse) => LaunchReview;
  rulingOf: RuleFinder;
  /** The rule that decides a launch. */
  ruleFor: (launch: LaunchInUse) => Rule | undefined;
  /** The allow to which a launch is an update: only its version is outside it. */
  ruleToExtend: (launch: PlacedLaunch) => Rule | undefined;
  rulesAbout: (serverKey: string) => Rule[];
}

export interface Draft {
  rules: (Rule & { serverKey: string | null; updatedAt: Date })[];
  acceptances: Acceptance[];
  /** With no platform, the rules of every platform count. */
  of: (group: string, platform?: Platform) => GroupDraft;
}

function indexGroup(rules: Draft["rules"], acceptances: Acceptance[]): GroupDraft {
  const rulingOf = createRuleFinder(rules, undefined, acceptances);
  const byServer = groupBy(rules, (rule) => rule.serverKey);
  function rulesAbout(serverKey: string): Rule[] {
    return byServer.get(serverKey) ?? [];
  }
  function ruleToExtend({ command, url, project }: PlacedLaunch): Rule | undefined {
    const launch = { command, url, project };
    const ruling = rulingOf(launch);
    return ruling?.gap && extendRule(ruling.rule, launch) ? ruling.rule : undefined;
  }
  return {
    rulingOf,
    rulesAbout,
    ruleToExtend,
    ruleFor(launch) {
      const ruling = rulingOf(launch);
      return ruling?.gap ? undefined : ruling?.rule;
    },
    reviewOf(launch) {
      const ruling = rulingOf(launch);
      if (ruling && !ruling.gap) return ruling.kind === "denied" ? "denied" : "approved";
      if (ruling) return ruleToExtend(launch) ? "unreviewed" : "left out";
      return isReplaced(launch, rulesAbout(identifyServer(launch).key)) ? "replaced" : "unreviewed";
    },
  };
}

/** Of the launches that meet a condition. */
export async function readLookUpKeys(db: Database, where: SQL): Promise<string[]> {
  const query = sql`select distinct unnest(look_up_keys) as key from ${launches} where ${where}`;
  return (await rowsOf<{ key: string }>(db, query)).map(({ key }) => key);
}

/** The rules that have not expired, for launches with these look-up keys. Groups with the same rules share one index. */
export async function readDraftFor(db: Database, lookUpKeys: Iterable<string>): Promise<Draft> {
  const rows = await db
    .select({ id: rules.id, rule: rules.rule, serverKey: rules.serverKey, updatedAt: rules.updatedAt })
    .from(rules)
    .innerJoin(reviewedRules, eq(reviewedRules.id, rules.id))
    .where(sql`${reviewedRules.lookUpKeys} && ${sql.param([...new Set(lookUpKeys)])}::text[]`)
    .orderBy(rules.id);
  const all = rows.map((row) => ({ serverKey: row.serverKey, updatedAt: row.updatedAt, ...toRule(row) }));
  const acceptances = await readBlockingAcceptances(db);
  const named = new Set(all.flatMap((rule) => rule.groups ?? []));
  const hasPlatforms = all.some((rule) => rule.platforms?.length);
  const indexes = new Map<string, GroupDraft>();
  return {
    rules: all,
    acceptances,
    of(group, platform) {
      const name = named.has(group) ? group : "";
      const scope = hasPlatforms && platform ? `${name} ${platform}` : name;
      if (!indexes.has(scope)) {
        const own = all.filter((rule) => appliesTo(rule, name) && (!platform || appliesOn(rule, platform)));
        indexes.set(scope, indexGroup(own, acceptances));
      }
      return indexes.get(scope) as GroupDraft;
    },
  };
}

/** One review for a launch that several groups or platforms have. It is decided only once each of them has decided it. */
export function overallReview(reviews: LaunchReview[]): LaunchReview {
  return (
    (["unreviewed", "approved", "left out", "replaced"] as const).find((review) =>
      reviews.includes(review),
    ) ?? "denied"
  );
}

/** A condition on `launches`: those that one of the rules with these look-up keys might match. */
export function mayMatch(lookUpKeys: Iterable<string>): SQL {
  const keys = [...new Set(lookUpKeys)];
  // `&&` can use the index, but where PostgreSQL does without that, it holds each launch against every key in turn.
  return keys.length <= MOST_KEYS_FOR_INDEX
    ? sql`${launches.lookUpKeys} && ${sql.param(keys)}::text[]`
    : sql`exists(select from unnest(${launches.lookUpKeys}) as own where own = any(${sql.param(keys)}::text[]))`;
}

/**
 * A condition on `launches`: those that a deny of one of these commands might match. It spares a common server's other
 * launches, which take seconds in a large fleet. A variable with a fallback, on either side, can make two commands equal.
 */
export function mayBeOneOf(commands: string[][]): SQL {
  const ofTheirServers = mayMatch(commands.flatMap((serverCommand) => lookUpKeysOfRule({ serverCommand })));
  const texts = [...new Set(commands.map((command) => JSON.stringify(command)))];
  if (texts.some((text) => text.includes(":-"))) return ofTheirServers;
  return sql`${ofTheirServers} and (
    ${launches.launch} -> 'command' = any(${sql.param(texts)}::text[]::jsonb[]) or ${launches.launch}::text like '%:-%'
  )`;
}
