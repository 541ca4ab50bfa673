import { textDigest } from "@ambit/policy/signing";
import type { Acceptance, CallPolicyInput, GroupSettings, Needs, Rule, ToolPin } from "@ambit/schema";
import type { Database } from "../../platform/database/database.ts";
import { appliesTo, isExpired } from "../../policy/groups/scope.ts";
import { groups } from "../../policy/groups/tables.ts";
import { readCallPolicies } from "../../policy/guard/call-policies.ts";
import { readPins } from "../../policy/guard/pins.ts";
import { readServerNeeds } from "../../policy/needs/needs.ts";
import { readAllRules } from "../../policy/rules/queries.ts";
import { readBlockingAcceptances } from "../../review/assessment/acceptances.ts";
import { guardedServerKeys, pick } from "../stored/expiry.ts";
import { acceptancesFor, policyText, type ScopedPolicy, settingsOf } from "../stored/policies.ts";

/** Everything that an administrator edits, and that devices get only through a release. */
export interface Draft {
  groups: Map<string, GroupSettings & { description: string }>;
  /** Oldest first. */
  rules: readonly Rule[];
  /** By name. */
  callPolicies: CallPolicyInput[];
  needs: Map<string, Needs>;
  pins: Map<string, ToolPin[]>;
  acceptances: Acceptance[];
}

export async function readDraftGroups(db: Database): Promise<Draft["groups"]> {
  const rows = await db.select().from(groups).orderBy(groups.name);
  return new Map(rows.map((row) => [row.name, { description: row.description, ...settingsOf(row) }]));
}

async function readDraftIn(db: Database, tx: Database): Promise<Draft> {
  return {
    groups: await readDraftGroups(tx),
    rules: await readAllRules(db, tx),
    callPolicies: (await readCallPolicies(tx)).map((row) => row.policy),
    needs: new Map(Object.entries(await readServerNeeds(tx))),
    pins: await readPins(tx),
    acceptances: await readBlockingAcceptances(tx),
  };
}

/** As of one moment, so that half of someone's edit is never released. */
export function readDraft(db: Database): Promise<Draft> {
  return db.transaction((tx) => readDraftIn(db, tx), {
    isolationLevel: "repeatable read",
    accessMode: "read only",
  });
}

export function draftPolicy(draft: Draft, group: string, settings: GroupSettings): ScopedPolicy {
  const now = Date.now();
  const rules = draft.rules.filter((rule) => appliesTo(rule, group) && !isExpired(rule, now));
  const guarded = guardedServerKeys(rules);
  return {
    ...settingsOf(settings),
    // Absent where it does nothing, so that the policy is the same as one from before the setting.
    automaticGuard: (settings.automaticGuard && settings.delivery === "reporter") || undefined,
    rules,
    callPolicies: draft.callPolicies.filter((policy) => appliesTo(policy, group)),
    needs: pick(guarded, (key) => draft.needs.get(key)),
    pins: pick(guarded, (key) => draft.pins.get(key)),
    acceptances: acceptancesFor(rules, draft.acceptances),
  };
}

/** What the group's policy would be released under. */
export function draftDigest(draft: Draft, group: string, settings: GroupSettings): string {
  return textDigest(policyText(draftPolicy(draft, group, settings)));
}
