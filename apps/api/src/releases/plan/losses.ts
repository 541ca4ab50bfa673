// What a release or a move takes away, as sentences for a person to confirm.

import { coverageOf, matchTheSame } from "@ambit/policy/rules";
import { describeRule } from "@ambit/policy/server-rules";
import type { Rule } from "@ambit/schema";
import type { Database } from "../../platform/database/database.ts";
import { isExpired } from "../../policy/groups/scope.ts";
import { deniesAmong, ruleText, type ScopedPolicy } from "../stored/policies.ts";
import { describeLiftedActionDenies } from "./action-denies.ts";
import { readEmergencies } from "./emergencies.ts";
import type { Step } from "./plan.ts";

/** Some devices go from one policy to another. */
export interface Replacement {
  /** Who they are, such as a group's name. */
  name: string;
  before: ScopedPolicy | undefined;
  after: ScopedPolicy | undefined;
}

/** A sentence for each deny that would be lost before its expiry, in whole or in part. */
export async function describeLiftedDenies(db: Database, replacements: Replacement[]): Promise<string[]> {
  const now = Date.now();
  const lifted = new Map<string, { verb: string; deny: Rule; names: Set<string> }>();
  for (const { name, before, after } of replacements) {
    const remaining = deniesAmong(after?.rules ?? []);
    const isCovered = coverageOf(remaining);
    for (const deny of before?.rules ?? []) {
      if (deny.action !== "deny" || isExpired(deny, now) || isCovered(deny)) continue;
      const verb = remaining.some((rule) => matchTheSame(rule, deny)) ? "narrows or shortens" : "lifts";
      const key = `${verb} ${ruleText(deny)}`;
      lifted.set(key, { verb, deny, names: (lifted.get(key)?.names ?? new Set<string>()).add(name) });
    }
  }
  if (lifted.size === 0) return [];
  const findEmergency = await readEmergencies(db);
  const sentences = [...lifted.values()].map(({ verb, deny, names }) => {
    const launch = describeRule(deny);
    const number = findEmergency(deny);
    const what = number ? `emergency deny of ${launch} (release ${number})` : `deny of ${launch}`;
    return `This ${verb} the ${what} for ${[...names].join(", ")}.`;
  });
  return [...new Set(sentences)];
}

function describeOthers({ name, others = [] }: Step): string[] {
  return others
    .filter(({ after }) => !after.interim)
    .map(({ from, devices }) => {
      const held = from ? `the policy of ${from}` : "no policy";
      const who = devices === 1 ? `One device in ${name} came` : `${devices} devices in ${name} came`;
      return `${who} with ${held}, which this replaces. The losses and gains shown assume the policy that most of the group holds.`;
    });
}

function describeOverwritten({ name, draft }: Step): string[] {
  if (!draft?.unpublished.length) return [];
  return [`This overwrites unpublished changes to the ${draft.unpublished.join(" and ")} of ${name}.`];
}

function describeUnguarded({ name, before, after }: Replacement): string[] {
  const isLost =
    before?.automaticGuard &&
    after &&
    !after.automaticGuard &&
    after.rules.length + after.callPolicies.length > 0;
  return isLost ? [`This turns the automatic guard off for ${name}.`] : [];
}

export async function describeLosses(db: Database, steps: Step[]): Promise<string[]> {
  const replacements = steps.flatMap(({ name, before, after, others = [] }) => [
    { name, before: before?.policy, after: after.policy },
    ...others.map((other) => ({ name, ...other })),
  ]);
  return [
    ...(await describeLiftedDenies(db, replacements)),
    ...describeLiftedActionDenies(replacements),
    ...new Set(replacements.flatMap(describeUnguarded)),
    ...steps.flatMap(describeOthers),
    ...steps.flatMap(describeOverwritten),
  ];
}
