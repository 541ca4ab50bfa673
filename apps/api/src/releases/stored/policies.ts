import { rememberByObject } from "@ambit/policy/rules";
import { indexByServer, isServerRule } from "@ambit/policy/server-rules";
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

/** Reads what `policyText` wrote. The policies that are read with one `known` share their equal rules. */
export function parsePolicy(text: string, known: Map<string, Rule>): ScopedPolicy {
  const lines = text.split("\n");
  const rules = lines.slice(1, -1).map((line) => {
    const json = line.slice(1);
    if (!known.has(json)) known.set(json, JSON.parse(json) as Rule);
    return known.get(json) as Rule;
  });
  return { ...(JSON.parse(`${lines[0]}${lines.at(-1)}`) as ScopedPolicy), rules };
}

/** Without what releasing adds from the fleet. */
export function asDrafted(policy: ScopedPolicy): ScopedPolicy {
  return { ...policy, spellings: undefined, restrictsPlugins: undefined };
}
