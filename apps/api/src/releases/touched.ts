// Most releases change a few rules, and judging a large fleet whole would take seconds.
import { canonicalJson } from "@ambit/policy/formats";
import { identifyServer, splitUrl } from "@ambit/policy/identity";
import { planRules } from "@ambit/policy/rules";
import type { Platform, Rule } from "@ambit/schema";
import type { InstallationFact } from "../inventory/fact.ts";
import { ruleText, type ScopedPolicy, settingsOf } from "./policies.ts";

/** With more, looking for each in every installation costs as much as judging. */
const MAX_CHANGED_RULES = 100;

export interface PlacedRule {
  rule: Rule;
  names: string[];
}

/** By all that decides what clients get for it. Another rule can change that, by taking its name or denying it. */
function placedRules(
  { rules, reporterPaths }: ScopedPolicy,
  platform: Platform,
): { placed: Map<string, PlacedRule>; shape: string } {
  const { approvals, provided, denials, overruled } = planRules(rules, platform, reporterPaths[platform]);
  const isProvided = new Set<object>(provided);
  const placed = new Map<string, PlacedRule>();
  for (const approval of [...approvals, ...overruled]) {
    const { rule, name, definition } = approval;
    const key = [name, isProvided.has(approval), "deny" in approval, !definition, ruleText(rule)].join(" ");
    placed.set(key, { rule, names: [name, ...(rule.aliases ?? [])] });
  }
  for (const rule of denials)
    placed.set(ruleText(rule), { rule, names: [rule.name ?? "", ...(rule.aliases ?? [])] });
  // Clients treat a list with nothing in it unlike any other.
  return { placed, shape: `${approvals.length > 0} ${provided.length > 0}` };
}

/** The rules that clients get differently. Undefined where any verdict at all could change. */
export function changedRules(
  before: ScopedPolicy,
  after: ScopedPolicy,
  platform: Platform,
): PlacedRule[] | undefined {
  if (canonicalJson(settingsOf(before)) !== canonicalJson(settingsOf(after))) return undefined;
  const { placed: was, shape: earlierShape } = placedRules(before, platform);
  const { placed: now, shape } = placedRules(after, platform);
  if (shape !== earlierShape) return undefined;
  const differing = [...was, ...now]
    .filter(([key]) => !was.has(key) || !now.has(key))
    .map(([, placed]) => placed);
  if (differing.length > MAX_CHANGED_RULES) return undefined;
  const changed = withRivals(differing, [...now.values()]);
  return changed.length > MAX_CHANGED_RULES ? undefined : changed;
}

function lettersOf(name: string): string {
  return name.toLowerCase().replace(/[^\p{L}\p{N}]/gu, "");
}

function namesOf(list: PlacedRule[]): string[] {
  return [...new Set(list.flatMap(({ names }) => names.filter(Boolean).map(lettersOf)))];
}

/** The end of the host that every match has: all of it, or what follows its last wildcard or variable. */
function fixedHostEnd(pattern: string): string {
  const { host } = splitUrl(pattern.replace(/^[^/]*:\/\//, ""));
  return (
    host
      .replace(/\.?(?::\*)?$/, "")
      .split(/[^a-z0-9.-]/)
      .at(-1) ?? ""
  );
}

function hostsOf(list: PlacedRule[]): string[] {
  return [...new Set(list.flatMap(({ rule }) => (rule.serverUrl ? fixedHostEnd(rule.serverUrl) : [])))];
}

/** A client may drop an allow that a deny overlaps, and give that rule's names to the next rule that has them. */
function withRivals(changed: PlacedRule[], all: PlacedRule[]): PlacedRule[] {
  const deniedHosts = hostsOf(changed.filter(({ rule }) => rule.action === "deny"));
  const overlapped = all.filter((placed) =>
    deniedHosts.some((denied) =>
      hostsOf([placed]).some((host) => host.endsWith(denied) || denied.endsWith(host)),
    ),
  );
  const names = new Set(namesOf([...changed, ...overlapped]));
  const namesakes = all.filter((placed) => placed.names.some((name) => names.has(lettersOf(name))));
  return [...new Set([...changed, ...overlapped, ...namesakes])];
}

/** Errs towards yes: the same server, a like name, the same host, or a launch whose meaning is not on its face. */
export function mayBeTouchedBy(changed: PlacedRule[]): (installation: InstallationFact) => boolean {
  const keys = new Set(
    changed.flatMap(({ rule }) =>
      rule.serverCommand ? identifyServer({ command: rule.serverCommand }).key : [],
    ),
  );
  const hosts = hostsOf(changed);
  const names = namesOf(changed);
  const likeNames = new Map<string, boolean>();

  function hasLikeName(name: string): boolean {
    const isLike = likeNames.get(name) ?? names.some((other) => lettersOf(name).includes(other));
    likeNames.set(name, isLike);
    return isLike;
  }

  function hasLikeUrl(url: string): boolean {
    const isPlain = /^[a-z]+:\/\/(?:[a-z0-9-]+\.)*[a-z][a-z0-9-]*(?::\d+)?(?:\/|$)/.test(url);
    return hosts.some((host) => !isPlain || url.includes(host));
  }

  return ({ serverKey, name, command, url, guarded }) =>
    keys.has(serverKey) ||
    hasLikeName(name) ||
    (url !== undefined && hasLikeUrl(url)) ||
    guarded !== undefined ||
    (command?.some((part) => part === "guard" || part.includes(":-")) ?? false);
}
