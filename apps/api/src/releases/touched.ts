// Policies mostly differ by a few rules, and judging a large fleet whole under each of them would take seconds.
import { canonicalJson } from "@ambit/policy/formats";
import { guardedName, identifyServer, splitUrl } from "@ambit/policy/identity";
import { planRules, rememberByText } from "@ambit/policy/rules";
import type { Platform, Rule } from "@ambit/schema";
import type { InstallationFact } from "../inventory/fact.ts";
import type { ScopedPolicy } from "./policies.ts";

/** With more, looking for each in every installation costs as much as judging. */
const MAX_DIFFERENCES = 300;

/** A rule as clients get it. Another rule can change that, by taking its name or denying it. */
export interface PlacedRule {
  rule: Rule;
  names: string[];
  state: string;
}

export interface Placement {
  /** What bears on every verdict. */
  shape: string;
  /** By object, which equal rules share. A copy would only count as a difference. */
  rules: Map<Rule, PlacedRule>;
}

export function placementOf(
  { rules, mode, hardening, reporterPaths }: ScopedPolicy,
  platform: Platform,
): Placement {
  const { approvals, provided, denials, overruled } = planRules(rules, platform, reporterPaths[platform]);
  const isProvided = new Set<object>(provided);
  const placed = new Map<Rule, PlacedRule>();
  for (const approval of [...approvals, ...overruled]) {
    const { rule, name, definition } = approval;
    const state = `${name} ${isProvided.has(approval)} ${"deny" in approval} ${!definition}`;
    placed.set(rule, { rule, state, names: [name, ...(rule.aliases ?? [])] });
  }
  for (const rule of denials)
    placed.set(rule, { rule, state: "", names: [rule.name ?? "", ...(rule.aliases ?? [])] });
  // Clients treat a list with nothing in it unlike any other.
  const shape = canonicalJson([
    platform,
    mode,
    hardening,
    reporterPaths[platform],
    approvals.length > 0,
    provided.length > 0,
  ]);
  return { shape, rules: placed };
}

function lackedBy(other: Placement, { rules }: Placement): PlacedRule[] {
  return [...rules.values()].filter(({ rule, state }) => other.rules.get(rule)?.state !== state);
}

/** The rules that clients get differently. Undefined where any verdict at all could differ. */
export function differences(first: Placement, second: Placement): PlacedRule[] | undefined {
  if (first.shape !== second.shape) return undefined;
  const differing = [...lackedBy(first, second), ...lackedBy(second, first)];
  if (differing.length > MAX_DIFFERENCES) return undefined;
  const all = withRivals(differing, [...second.rules.values()]);
  return all.length > MAX_DIFFERENCES ? undefined : all;
}

function lettersOf(name: string): string {
  return name.toLowerCase().replace(/[^\p{L}\p{N}]/gu, "");
}

function namesOf(list: PlacedRule[]): string[] {
  return [...new Set(list.flatMap(({ names }) => names.filter(Boolean).map(lettersOf)))];
}

/** The end of the host that every match has: all of it, or what follows its last wildcard or variable. */
function fixedHostEnd(pattern: string): string {
  const host = splitUrl(pattern.replace(/^[^/]*:\/\//, "")).host.replace(/\.?(?::\*)?$/, "");
  return host.split(/[^a-z0-9.-]/).at(-1) ?? "";
}

function hostsOf(list: PlacedRule[]): string[] {
  return [...new Set(list.flatMap(({ rule }) => (rule.serverUrl ? fixedHostEnd(rule.serverUrl) : [])))];
}

/** A client may drop an allow that a deny overlaps, and give that rule's names to the next rule that has them. */
function withRivals(changed: PlacedRule[], all: PlacedRule[]): PlacedRule[] {
  const deniedHosts = hostsOf(changed.filter(({ rule }) => rule.action === "deny"));
  const overlapped = (deniedHosts.length > 0 ? all : []).filter((placed) =>
    hostsOf([placed]).some((host) =>
      deniedHosts.some((denied) => host.endsWith(denied) || denied.endsWith(host)),
    ),
  );
  const names = new Set(namesOf([...changed, ...overlapped]));
  const namesakes = all.filter((placed) => placed.names.some((name) => names.has(lettersOf(name))));
  return [...new Set([...changed, ...overlapped, ...namesakes])];
}

/** A variable with a fallback stands for other text than it shows. */
function isOpaque(argument: string): boolean {
  return argument.includes(":-");
}

/** Errs towards yes: the same server, a like name, the same host, or a launch whose meaning is not on its face. */
export function mayBeTouchedBy(changed: PlacedRule[]): (installation: InstallationFact) => boolean {
  if (changed.length === 0) return () => false;
  const commands = [...new Set(changed.map(({ rule }) => rule.serverCommand))].filter(
    (command) => command !== undefined,
  );
  const keys = new Set(commands.map((command) => identifyServer({ command }).key));
  const hasOpaqueRule = commands.some((command) => command.includes("guard") || command.some(isOpaque));
  const hosts = hostsOf(changed);
  const names = namesOf(changed);
  const hasLikeName = rememberByText((name) => {
    const letters = lettersOf(name);
    return names.some((other) => letters.includes(other));
  });
  const hasLikeUrl = rememberByText((url) => {
    const isPlain = /^[a-z]+:\/\/(?:[a-z0-9-]+\.)*[a-z][a-z0-9-]*(?::\d+)?(?:\/|$)/.test(url);
    return hosts.some((host) => !isPlain || url.includes(host));
  });

  return (installation) => {
    const { serverKey, name, command, url = "" } = installation;
    if (keys.has(serverKey) || hasLikeName(name)) return true;
    if (!command) return hasLikeUrl(url);
    if (hasOpaqueRule || command.some(isOpaque)) return true;
    return command.includes("guard") && hasLikeName(guardedName(installation) ?? "");
  };
}
