// Judging a large fleet whole takes many seconds. When only some rules change, only what they could concern is judged.

import type { RulePlan } from "@ambit/policy/rules";
import { planRules } from "@ambit/policy/rules";
import { lookUpKeysOfRule } from "@ambit/policy/server-rules";
import type { Launch, Platform, Rule, Spelling } from "@ambit/schema";
import { canonicalJson } from "@ambit/text/formats";
import { groupBy } from "../../platform/group-by.ts";
import type { ScopedPolicy } from "../stored/policies.ts";

/** The installations whose verdict could change: those of some launches, and those with some names. */
export interface PreviewScope {
  lookUpKeys: string[];
  /** A deny of one of these concerns that command alone, and not all that share its look-up keys. */
  deniedCommands: string[][];
  /** In lower-case letters and digits, as any client might rewrite them. A name that holds one of them counts. */
  names: string[];
}

interface Listed {
  rule: Rule;
  name?: string;
  launch?: Launch;
  /** Of a spelling. In other projects, the same command starts other servers. */
  command?: string[];
}

export function lettersOf(name: string): string {
  return name.toLowerCase().replace(/[^a-z0-9]/g, "");
}

/** The shape is what bears on every verdict. Clients treat a list with nothing in it unlike any other. */
function shapeOf(policy: ScopedPolicy, { approvals, provided, allows }: RulePlan): string {
  const { rules: _rules, callPolicies: _calls, needs: _needs, pins: _pins, ...rest } = policy;
  const { interim: _interim, spellings, ...settings } = rest;
  const hasAny = [approvals.length > 0, provided.length > 0, allows.size > 0];
  return canonicalJson([settings, hasAny, policy.restrictsPlugins && spellings !== undefined]);
}

/** What clients get from one plan and not from the other. Plans share the objects of what they have in common. */
function onlyIn(plan: RulePlan, other: RulePlan): Listed[] {
  return [
    ...(["approvals", "provided", "denials"] as const).flatMap((list): Listed[] => {
      const others = new Set(other[list]);
      return plan[list].filter((item) => !others.has(item));
    }),
    ...[...plan.allows.values()].filter(({ rule, name }) => {
      const twin = other.allows.get(rule.id);
      return twin?.rule !== rule || twin.name !== name;
    }),
    ...[...plan.denies.values()]
      .filter((rule) => other.denies.get(rule.id) !== rule)
      .map((rule) => ({ rule })),
  ];
}

/** Each under a text that changes when it does. */
function listedSpellings({ allows, denies }: RulePlan, spellings: Spelling[] = []): Map<string, Listed> {
  const listed = new Map<string, Listed>();
  for (const rivals of groupBy(spellings, ({ client, name }) => `${client} ${name.toLowerCase()}`).values()) {
    for (const spelling of rivals) {
      const rule = allows.get(spelling.ruleId ?? "")?.rule ?? denies.get(spelling.ruleId ?? "");
      // Where launches contend for a name, the first has it, so it changes with any of them.
      const { name, command } = spelling;
      if (rule)
        listed.set(JSON.stringify(spelling === rivals[0] ? rivals : spelling), { rule, name, command });
    }
  }
  return listed;
}

function deniedCommand({ action, serverCommand }: Rule): string[] | undefined {
  return action === "deny" ? serverCommand : undefined;
}

/** Undefined where any verdict at all could change. */
export function scopeOf(
  before: ScopedPolicy,
  after: ScopedPolicy,
  platform: Platform,
): PreviewScope | undefined {
  const was = planRules(before.rules, platform, before.reporterPaths[platform]);
  const now = planRules(after.rules, platform, after.reporterPaths[platform]);
  if (shapeOf(before, was) !== shapeOf(after, now)) return undefined;
  const wasSpelt = listedSpellings(was, before.spellings?.[platform]);
  const nowSpelt = listedSpellings(now, after.spellings?.[platform]);
  const respelt = [...wasSpelt, ...nowSpelt].filter(([text]) => wasSpelt.has(text) !== nowSpelt.has(text));
  const changed = [...onlyIn(was, now), ...onlyIn(now, was), ...respelt.map(([, item]) => item)];
  // A client may drop an allowed URL that a deny overlaps, and give that rule's names to another.
  const deniesUrl = changed.some(({ rule, launch }) => rule.action === "deny" && launch?.url !== undefined);
  const overlapped = deniesUrl
    ? [was, now]
        .flatMap(({ approvals, denials }) => [...approvals, ...denials])
        .filter(({ launch }) => launch.url?.includes("*"))
    : [];
  const items: Listed[] = [...changed, ...overlapped];
  const names = items.flatMap(({ rule, name = rule.name }) => [name ?? [], rule.aliases ?? []].flat());
  const guarded = names.map((name) => ({ serverCommand: ["ambit", "guard", name] }));
  const spelt = items.flatMap(({ command }) => (command ? { serverCommand: command } : []));
  const rules = items.map(({ rule }) => rule);
  return {
    lookUpKeys: [...rules.filter((rule) => !deniedCommand(rule)), ...guarded, ...spelt].flatMap(
      lookUpKeysOfRule,
    ),
    deniedCommands: rules.map(deniedCommand).filter((command) => command !== undefined),
    names: names.map(lettersOf),
  };
}
