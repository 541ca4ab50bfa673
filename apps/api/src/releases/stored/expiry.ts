import { createRuleFinder } from "@ambit/policy/release";
import { isGuarded, storedKeysOf } from "@ambit/policy/rules";
import { isServerRule } from "@ambit/policy/server-rules";
import { type Needs, platforms, type Rule, type Spelling, type ToolPin } from "@ambit/schema";
import { valueAt } from "@ambit/text/formats";
import { isExpired } from "../../policy/groups/scope.ts";
import { type ScopedPolicy } from "./policies.ts";

export function guardedServerKeys(rules: Rule[]): Set<string> {
  return new Set(rules.filter(isGuarded).flatMap(storedKeysOf));
}

/** The values that exist for these keys. */
export function pick<Value>(
  keys: Set<string>,
  valueOf: (key: string) => Value | undefined,
): Record<string, Value> {
  return Object.fromEntries(
    [...keys].flatMap((key) => {
      const value = valueOf(key);
      return value === undefined ? [] : [[key, value]];
    }),
  );
}

/** Also drops the needs and pins that only the expired rules used. */
export function withoutExpired(policy: ScopedPolicy, now = Date.now()): ScopedPolicy {
  const rules = policy.rules.filter((rule) => !isExpired(rule, now));
  const guarded = guardedServerKeys(rules);
  return {
    ...policy,
    rules,
    needs: pick(guarded, (key) => valueAt(policy.needs, key) as Needs | undefined),
    pins: pick(guarded, (key) => valueAt(policy.pins, key) as ToolPin[] | undefined),
  };
}

/**
 * Gives the launches of expired allows to the rules that decide them now, where the fleet cannot be asked. A spelling
 * does not show its content, so it never passes to an allow with digests.
 */
export function passedOn(
  { rules, spellings, acceptances }: ScopedPolicy,
  now: number,
): ScopedPolicy["spellings"] {
  const expired = new Set(
    rules.flatMap((rule) => (rule.action === "allow" && isExpired(rule, now) ? rule.id : [])),
  );
  if (!spellings || expired.size === 0) return spellings;
  const remaining = rules.filter((rule) => !isExpired(rule, now));
  const passed = { ...spellings };
  for (const platform of platforms) {
    const findRule = createRuleFinder(remaining, platform, acceptances);
    passed[platform] = spellings[platform]?.map((spelling): Spelling => {
      const { kind, rule } = (expired.has(spelling.ruleId ?? "") && findRule(spelling)) || {};
      if (kind === "denied") return { ...spelling, ruleId: rule?.id, isNameShared: true };
      const isHeir = kind === "allowed" && rule && isServerRule(rule) && !rule.digest && !rule.digests;
      return isHeir ? { ...spelling, ruleId: rule.id } : spelling;
    });
  }
  return passed;
}
