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

function ruleOf({ allows, denies }: RulePlan, { ruleId = "" }: Spelling): Rule | undefined {
  return allows.get(ruleId)?.rule ?? denies.get(ruleId);
}

/** The names under which the two lists may differ. A release keeps the objects of most spellings, and their order. */
function unsettledNames(was: Spelling[], now: Spelling[]): Set<string> {
  const [before, after] = [new Set(was), new Set(now)];
  const [keptBefore, keptAfter] = [
    was.filter((each) => after.has(each)),
    now.filter((each) => before.has(each)),
  ];
  const unsettled = [
    ...was.filter((each) => !after.has(each)),
    ...now.filter((each) => !before.has(each)),
    ...keptAfter.filter((each, index) => each !== keptBefore[index]),
  ];
  return new Set(unsettled.map(({ name }) => name.toLowerCase()));
}

/** Each under a text that changes when it does. */
function listedSpellings(plan: RulePlan, spellings: Spelling[], names: Set<string>): Map<string, Listed> {
  const listed = new Map<string, Listed>();
  const named = spellings.filter(({ name }) => names.has(name.toLowerCase()));
  for (const rivals of groupBy(named, ({ client, name }) => `${client} ${name.toLowerCase()}`).values()) {
    for (const spelling of rivals) {
      const { name, command } = spelling;
      const rule = ruleOf(plan, spelling);
      // Where launches contend for a name, the first has it, so it changes with any of them.
      if (rule)
        listed.set(canonicalJson(spelling === rivals[0] ? rivals : spelling), { rule, name, command });
    }
  }
  return listed;
}

function changedSpellings(was: RulePlan, before: Spelling[], now: RulePlan, after: Spelling[]): Listed[] {
  const names = unsettledNames(
    before.filter((each) => ruleOf(was, each)),
    after.filter((each) => ruleOf(now, each)),
  );
  const [wasSpelt, nowSpelt] = [listedSpellings(was, before, names), listedSpellings(now, after, names)];
  return [...wasSpelt, ...nowSpelt]
    .filter(([text]) => wasSpelt.has(text) !== nowSpelt.has(text))
    .map(([, item]) => item);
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
  const changed = [
    ...onlyIn(was, now),
    ...onlyIn(now, was),
    ...changedSpellings(was, before.spellings?.[platform] ?? [], now, after.spellings?.[platform] ?? []),
  ];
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
