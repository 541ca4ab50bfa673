// What a release or a move takes away, as sentences for a person to confirm.

import { coverageOf, matchTheSame } from "@ambit/policy/rules";
import { describeRule, isServerRule, namedVersions } from "@ambit/policy/server-rules";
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

/** Shared files block a version that nobody has yet only if a deny writes it out. */
function isStillListed(deny: Rule, remaining: Rule[]): boolean {
  if (!isServerRule(deny)) return true;
  return namedVersions(deny).every((versions) => {
    const naming = remaining.filter(
      (rule) => isServerRule(rule) && rule.server === deny.server && namedVersions(rule).includes(versions),
    );
    return coverageOf(naming)({ ...deny, versions, name: undefined, aliases: undefined });
  });
}

/** A sentence for each deny that would be lost before its expiry, in whole or in part. */
export async function describeLiftedDenies(db: Database, replacements: Replacement[]): Promise<string[]> {
  const now = Date.now();
  const lifted = new Map<string, { verb: string; deny: Rule; names: Set<string> }>();
  for (const { name, before, after } of replacements) {
    const remaining = deniesAmong(after?.rules ?? []);
    const isCovered = coverageOf(remaining);
    const unchanged = new Set(remaining.map(ruleText));

    function verbFor(deny: Rule): string | undefined {
      if (unchanged.has(ruleText(deny)) || isExpired(deny, now)) return undefined;
      if (isCovered(deny))
        return after?.delivery === "mdm" && !isStillListed(deny, remaining)
          ? "stops writing out the versions in"
          : undefined;
      return remaining.some((rule) => matchTheSame({ ...rule, versions: deny.versions }, deny))
        ? "narrows or shortens"
        : "lifts";
    }

    for (const deny of deniesAmong(before?.rules ?? [])) {
      const verb = verbFor(deny);
      if (!verb) continue;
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

/** `undenied` has, by what it denies, the installations that a standing deny no longer stops. */
export function describeUndenied(undenied: Map<string, number>): string[] {
  return Array.from(
    undenied,
    ([denied, size]) =>
      `This lets ${size} of the installations of the denied ${denied} load again, since their client can no longer be told to stop them.`,
  );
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
