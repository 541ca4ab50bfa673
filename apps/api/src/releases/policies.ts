import { canonicalJson } from "@ambit/policy/formats";
import type { CallPolicyInput, GroupPolicy, GroupSettings, Rule } from "@ambit/schema";

/** Call policies keep their groups, so that a promotion can tell which of them are meant for its target. */
export interface ScopedPolicy extends GroupPolicy {
  callPolicies: CallPolicyInput[];
}

export const DEFAULT_SETTINGS: GroupSettings = {
  mode: "monitor",
  delivery: "mdm",
  hardening: {},
  reporterPaths: {},
};

/** What a group has before its first release. */
export const EMPTY_POLICY: ScopedPolicy = {
  ...DEFAULT_SETTINGS,
  rules: [],
  callPolicies: [],
  needs: {},
  pins: {},
};

export function settingsOf({ mode, delivery, hardening, reporterPaths }: GroupSettings): GroupSettings {
  return { mode, delivery, hardening, reporterPaths };
}

export function appliesTo(scoped: { groups?: string[] }, group: string): boolean {
  return !scoped.groups?.length || scoped.groups.includes(group);
}

export function isExpired(rule: Pick<Rule, "expiresAt">, now: number): boolean {
  return rule.expiresAt !== undefined && Date.parse(rule.expiresAt) <= now;
}

export function nextExpiry(rules: Rule[]): Date | null {
  const times = rules.flatMap((rule) => (rule.expiresAt ? [Date.parse(rule.expiresAt)] : []));
  return times.length > 0 ? new Date(Math.min(...times)) : null;
}

export function oldestFirst(rules: Rule[]): Rule[] {
  return rules.toSorted((first, second) => (first.id < second.id ? -1 : 1));
}

const ruleTexts = new WeakMap<Rule, string>();

/** A rule as canonical JSON. Kept, since every group's policy holds most of the same rules. */
export function ruleText(rule: Rule): string {
  const text = ruleTexts.get(rule) ?? canonicalJson(rule);
  ruleTexts.set(rule, text);
  return text;
}

/** Equal policies give equal text, whatever order their keys came in. */
export function policyText({ rules, ...rest }: ScopedPolicy): string {
  return `{"rules":[${rules.map(ruleText).join(",")}],${canonicalJson(rest).slice(1)}`;
}
