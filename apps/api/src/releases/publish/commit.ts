import type { Release } from "@ambit/schema";
import { eq, sql } from "drizzle-orm";
import { notify } from "../../access/webhooks/notify.ts";
import { idsOf } from "../../platform/database/database.ts";
import { insertRow } from "../../platform/database/one-row.ts";
import { type ApiError, conflict, found } from "../../platform/errors.ts";
import { datesAsText } from "../../platform/time.ts";
import type { DraftEdit } from "../../policy/groups/draft-edit.ts";
import { groups } from "../../policy/groups/tables.ts";
import { changedKeys, changeGroup } from "../../policy/groups/writes.ts";
import { imposeRules } from "../../policy/rules/writes.ts";
import { countRuleChanges, ruleChanges } from "../plan/changes.ts";
import { keptDigests, latestReleaseNumber, type Plan, type Step } from "../plan/plan.ts";
import { guardedServerKeys } from "../stored/expiry.ts";
import { readArrivals } from "../stored/held.ts";
import { nextExpiry, settingsOf } from "../stored/policies.ts";
import { releaseGroups, releases } from "../stored/tables.ts";

export const RELEASE_CONFLICT = "release-conflict";

export function releaseConflict(cause: string): ApiError {
  return conflict(RELEASE_CONFLICT, `${cause} Nothing was released. Preview again, then release.`);
}

async function refuseIfAssumedWrongly({ tx }: DraftEdit, { name, kept, draft }: Step): Promise<void> {
  if (kept && keptDigests(await readArrivals(tx, name)).some((digest) => !kept.includes(digest)))
    throw releaseConflict(`Devices with another policy have joined ${name} since this was prepared.`);
  if (!draft) return;
  const current = found(await tx.select().from(groups).where(eq(groups.name, name)), "group");
  if (changedKeys(current, draft.settings).length > 0)
    throw releaseConflict(`The mode or hardening of ${name} has been edited since this was prepared.`);
}

async function giveToGroup(
  edit: DraftEdit,
  number: number,
  { name, previousNumber, kept, before, after }: Step,
): Promise<void> {
  const { policy, build } = after;
  await edit.tx.insert(releaseGroups).values({
    number,
    groupName: name,
    previousNumber,
    build,
    replacedBuild: kept && before?.build,
    settings: settingsOf(policy),
    ruleCount: policy.rules.length,
    hasGuardedServers: guardedServerKeys(policy.rules).size > 0,
    nextExpiry: nextExpiry(policy.interim?.denies ?? policy.rules),
  });
  // Devices refuse an earlier time, so it must not go back even if the clock does.
  const releasedAt = sql`greatest(clock_timestamp(), ${groups.releasedAt})`;
  found(
    await edit.tx
      .update(groups)
      .set({ releaseNumber: number, releasedAt })
      .where(eq(groups.name, name))
      .returning(),
    "group",
  );
}

/** The plan's texts are stored already. */
export async function commitRelease(
  edit: DraftEdit,
  plan: Plan,
  record: { note: string; createdBy: string; approvedBy?: string },
): Promise<Release> {
  const latest = await latestReleaseNumber(edit.tx);
  if (latest !== plan.head)
    throw releaseConflict(`Release ${latest} went out while this one was being prepared.`);
  const { kind, steps } = plan;
  for (const step of steps) await refuseIfAssumedWrongly(edit, step);
  const number = latest + 1;
  const names = steps.map(({ name }) => name);
  const ruleCounts = countRuleChanges(ruleChanges(steps));
  const emergencyRuleIds = plan.newRules && idsOf(plan.newRules);
  const row = await insertRow(edit.tx, releases, { ...record, number, kind, ruleCounts, emergencyRuleIds });
  if (plan.newRules) await imposeRules(edit, plan.newRules);
  for (const step of steps) {
    const { mode, hardening } = step.after.policy;
    if (plan.updatesDraftSettings) await changeGroup(edit, step.name, { mode, hardening });
    await giveToGroup(edit, number, step);
  }
  const details = { number, kind, groups: names, ruleCounts, ...record };
  const policies = Object.fromEntries(steps.map(({ name, after }) => [name, after.build.policy]));
  edit.audit("release.published", String(number), { ...details, policies });
  await notify(edit.tx, {
    event: "release",
    summary: `Release ${number} (${kind}) by ${record.createdBy} went to ${names.join(", ")}.`,
    page: `/releases/${number}`,
    data: details,
  });
  return { ...datesAsText(row), groups: names, currentIn: names };
}
