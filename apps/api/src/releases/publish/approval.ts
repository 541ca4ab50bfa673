// Releasing what one approval changed, without the rest of the draft.

import { createOverrulingFinder } from "@ambit/policy/rules";
import { describeRule } from "@ambit/policy/server-rules";
import type { Rule } from "@ambit/schema";
import type { Database } from "../../platform/database/database.ts";
import { conflict, refuseUnconfirmed } from "../../platform/errors.ts";
import { appliesTo } from "../../policy/groups/scope.ts";
import type { ReleaseApproval } from "../../review/requests/writes.ts";
import { type Draft, draftPolicy, readDraft } from "../plan/draft.ts";
import { type Plan, planFor, readStanding } from "../plan/plan.ts";
import { describeConfirmations } from "../preview/confirmations.ts";
import { measureImpact } from "../preview/impact.ts";
import { withoutExpired } from "../stored/expiry.ts";
import { isPublished } from "../stored/held.ts";
import { acceptancesFor, oldestFirst, type ScopedPolicy } from "../stored/policies.ts";
import { releaseOrPropose } from "./publish.ts";

/** The released policy with these rules as the draft has them, and with what the draft has for their servers. */
function withRules(released: ScopedPolicy, draft: Draft, group: string, ids: string[]): ScopedPolicy {
  const chosen = draftPolicy(
    { ...draft, rules: draft.rules.filter(({ id }) => ids.includes(id)) },
    group,
    released,
  );
  const rules = oldestFirst([...released.rules.filter(({ id }) => !ids.includes(id)), ...chosen.rules]);
  const replaced = acceptancesFor(chosen.rules, released.acceptances ?? []) ?? [];
  const kept = (released.acceptances ?? []).filter((acceptance) => !replaced.includes(acceptance));
  return withoutExpired({
    ...released,
    rules,
    needs: { ...released.needs, ...chosen.needs },
    pins: { ...released.pins, ...chosen.pins },
    acceptances: acceptancesFor(rules, [...kept, ...(chosen.acceptances ?? [])]),
  });
}

function refuseIfStillDenied({ rules }: ScopedPolicy, rule: Rule, group: string): void {
  const [deny] = createOverrulingFinder(rules)({ ...rule, groups: [group] });
  if (!deny) return;
  throw conflict(
    "denied",
    `The group ${group} still has a released deny of ${describeRule(deny)}. Approve without releasing, and then publish the draft.`,
  );
}

/** Nobody sees this release's preview, so any loss needs confirming. An exact rule can take a name that is in use. */
async function confirmationsFor(db: Database, plan: Plan): Promise<string[]> {
  const measured = await measureImpact(db, plan);
  const { loses } = measured.impact.totals;
  const losses = loses > 0 ? [`This stops ${loses} of the installations that load today.`] : [];
  return [...(await describeConfirmations(db, plan, measured)), ...losses];
}

/** Groups that were never published to have no policy to add to, and are left out. */
export const releaseApproval: ReleaseApproval = async (
  edit,
  actor,
  { ruleId, liftedIds, group, note, confirm },
) => {
  const standing = await readStanding(edit.tx);
  const draft = await readDraft(edit.tx);
  const rule = draft.rules.find(({ id }) => id === ruleId);
  const wanted = new Map<string, ScopedPolicy>();
  for (const [name, held] of standing.held) {
    const isConcerned =
      (rule && appliesTo(rule, name)) || held.policy.rules.some(({ id }) => liftedIds.includes(id));
    if (isPublished(held) && isConcerned)
      wanted.set(name, withRules(held.policy, draft, name, [ruleId, ...liftedIds]));
  }
  const theirs = wanted.get(group);
  if (!theirs || !rule || !appliesTo(rule, group)) {
    const cause =
      theirs || isPublished(standing.held.get(group))
        ? "The rule is not for"
        : "Nothing has been published to";
    throw conflict("no-release", `${cause} the requester's group, ${group}. Approve without releasing.`);
  }
  refuseIfStillDenied(theirs, rule, group);

  const plan = await planFor("approval", standing, wanted);
  if (plan.steps.length === 0) return undefined;
  if (!confirm)
    refuseUnconfirmed(await confirmationsFor(edit.tx, plan), "Confirm that, or approve without releasing.");
  await plan.texts.store();
  return releaseOrPropose(edit, actor, plan, note);
};
