import { rememberByObject } from "@ambit/policy/rules";
import { indexByServer, isServerRule } from "@ambit/policy/server-rules";
import { textDigest } from "@ambit/policy/signing";
import type { Acceptance, CallPolicyInput, GroupPolicy, GroupSettings, Rule } from "@ambit/schema";
import { canonicalJson } from "@ambit/text/formats";

/** Call policies keep their groups, so that a promotion can tell which of them are meant for its target. */
export interface ScopedPolicy extends GroupPolicy {
  callPolicies: CallPolicyInput[];
  /** Present until the group is first published to. The rest is then what most of its devices had at this release. */
  interim?: Interim;
}

/** What a group that was never published to lays over the policy that each device came with. */
export interface Interim extends Pick<GroupSettings, "delivery" | "reporterPaths"> {
  denies: Rule[];
  /** The launches of those denies that the group has. */
  spellings?: GroupPolicy["spellings"];
  /** Rules that expire up to this time are left out. */
  expiredBy: number;
}

export function settingsOf({
  mode,
  delivery,
  hardening,
  reporterPaths,
  automaticGuard,
}: GroupSettings): GroupSettings {
  return { mode, delivery, hardening, reporterPaths, automaticGuard };
}

export function nextExpiry(rules: Rule[]): Date | null {
  const times = rules.flatMap((rule) => (rule.expiresAt ? [Date.parse(rule.expiresAt)] : []));
  return times.length > 0 ? new Date(Math.min(...times)) : null;
}

export function deniesAmong(rules: Rule[]): Rule[] {
  return rules.filter(({ action }) => action === "deny");
}

/** Those of the servers that these rules allow. Absent when there are none. */
export function acceptancesFor(rules: Rule[], all: Acceptance[]): Acceptance[] | undefined {
  if (all.length === 0) return undefined;
  const allowsOf = indexByServer(rules.filter(isServerRule).filter(({ action }) => action === "allow"));
  const used = all.filter(({ server }) => allowsOf(server).length > 0);
  return used.length > 0 ? used : undefined;
}

export function oldestFirst(rules: Rule[]): Rule[] {
  return rules.toSorted((first, second) => (first.id < second.id ? -1 : 1));
}

/** A rule as canonical JSON. Kept: writing 2,000 takes 13 ms, and the list of groups does it for each group. */
export const ruleText = rememberByObject((rule: Rule) => canonicalJson(rule));

/** JSON with one rule on each line. Equal policies give equal text, whatever order their keys came in. */
export function policyText({ rules, ...rest }: ScopedPolicy): string {
  const lines = rules.length > 0 ? ` ${rules.map(ruleText).join("\n,")}\n` : "";
  return `{"rules":[\n${lines}],${canonicalJson(rest).slice(1)}`;
}

/**
 * Gives a function that reads what `policyText` wrote. Its policies share their equal rules and lists of rules, as most
 * groups and versions do, since what is worked out about those is kept with their objects.
 */
export function createPolicyParser(): (text: string) => ScopedPolicy {
  const [rules, lists] = [new Map<string, Rule>(), new Map<string, Rule[]>()];

  function ruleOn(line: string): Rule {
    const json = line.slice(1);
    if (!rules.has(json)) rules.set(json, JSON.parse(json) as Rule);
    return rules.get(json) as Rule;
  }

  return (text) => {
    const end = text.lastIndexOf("\n");
    const listed = text.slice(0, end);
    const digest = textDigest(listed);
    if (!lists.has(digest)) lists.set(digest, listed.split("\n").slice(1).map(ruleOn));
    return {
      ...(JSON.parse(`{"rules":[${text.slice(end)}`) as ScopedPolicy),
      rules: lists.get(digest) as Rule[],
    };
  };
}

/** Without what releasing adds from the fleet. */
export function asDrafted(policy: ScopedPolicy): ScopedPolicy {
  return { ...policy, spellings: undefined, restrictsPlugins: undefined };
}
