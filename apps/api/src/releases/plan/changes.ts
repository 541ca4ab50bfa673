import { EMPTY_POLICY } from "@ambit/policy/release";
import type { Release, ReleaseContents, Rule, RuleChange } from "@ambit/schema";
import { canonicalJson, recordAt } from "@ambit/text/formats";
import { ruleText, type ScopedPolicy } from "../stored/policies.ts";
import type { Step } from "./plan.ts";

type SettingChange = ReleaseContents["groups"][number]["settings"][number];

/** Each distinct change once, with the groups that get it. */
export function ruleChanges(steps: Step[]): RuleChange[] {
  const changes = new Map<string, RuleChange>();
  function note(group: string, change: RuleChange["change"], rule: Rule, before?: Rule): void {
    const key = `${change} ${ruleText(rule)} ${before ? ruleText(before) : ""}`;
    const entry = changes.get(key) ?? { change, rule, before, groups: [] };
    entry.groups.push(group);
    changes.set(key, entry);
  }
  for (const { name, before, after } of steps) {
    const earlier = new Map<string, Rule>();
    for (const rule of before?.policy.rules ?? []) earlier.set(rule.id, rule);
    for (const rule of after.policy.rules) {
      const was = earlier.get(rule.id);
      earlier.delete(rule.id);
      if (!was) note(name, "added", rule);
      else if (was !== rule && ruleText(was) !== ruleText(rule)) note(name, "changed", rule, was);
    }
    for (const rule of earlier.values()) note(name, "removed", rule);
  }
  return [...changes.values()];
}

export function countRuleChanges(changes: RuleChange[]): Release["ruleCounts"] {
  const counts = { added: 0, changed: 0, removed: 0 };
  for (const { change } of changes) counts[change] += 1;
  return counts;
}

function flatSettings(policy: ScopedPolicy): Map<string, unknown> {
  const nested = ["hardening", "reporterPaths", "needs", "pins"].flatMap((section) =>
    Object.entries(recordAt(policy, section)).map(([key, value]) => [`${section}.${key}`, value] as const),
  );
  return new Map<string, unknown>([
    ["mode", policy.mode],
    ["delivery", policy.delivery],
    ["automaticGuard", policy.automaticGuard ?? false],
    ...(policy.acceptances ?? []).map(
      ({ server, code, subject, expiresAt }) => [`accepted.${server} ${code} ${subject}`, expiresAt] as const,
    ),
    ...policy.callPolicies.map(({ name, ...rest }) => [`callPolicies.${name}`, rest] as const),
    ...nested,
  ]);
}

export function settingChanges({ before, after }: Step): SettingChange[] {
  const was = flatSettings(before?.policy ?? EMPTY_POLICY);
  const now = flatSettings(after.policy);
  return [...new Set([...now.keys(), ...was.keys()])]
    .map((setting) => ({ setting, before: was.get(setting) ?? null, after: now.get(setting) ?? null }))
    .filter((change) => canonicalJson(change.before) !== canonicalJson(change.after));
}
