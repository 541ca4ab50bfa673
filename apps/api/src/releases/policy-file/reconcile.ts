// Each function takes one section of the file, changes the draft in memory, and says how to store that change.

import { DEFAULT_SETTINGS } from "@ambit/policy/release";
import { describeRule } from "@ambit/policy/server-rules";
import type { PolicyDocument, Rule, RuleInput } from "@ambit/schema";
import { canonicalJson } from "@ambit/text/formats";
import { idsOf } from "../../platform/database/database.ts";
import { ApiError } from "../../platform/errors.ts";
import type { DraftEdit } from "../../policy/groups/draft-edit.ts";
import { changedKeys, changeGroup, createGroup, refuseBadReporterPaths } from "../../policy/groups/writes.ts";
import {
  byName,
  checkedCallPolicy,
  deleteCallPolicy,
  readCallPolicies,
  saveCallPolicy,
} from "../../policy/guard/call-policies.ts";
import { tidyPins } from "../../policy/guard/pins.ts";
import { saveNeeds } from "../../policy/needs/needs.ts";
import { problemsOf, refuseProblems, ruleIdentity } from "../../policy/rules/validation.ts";
import { deleteRules, saveRules, withId } from "../../policy/rules/writes.ts";
import { replacePins } from "../../review/tools/reviews.ts";
import type { Draft } from "../plan/draft.ts";
import { oldestFirst, ruleText } from "../stored/policies.ts";

interface DraftChange {
  sentences: string[];
  store: (edit: DraftEdit) => Promise<unknown>;
}

type Section<Key extends keyof PolicyDocument> = NonNullable<PolicyDocument[Key]>;

function differ(first: unknown, second: unknown): boolean {
  return canonicalJson(first) !== canonicalJson(second);
}

function reconcileGroups(draft: Draft, groups: Section<"groups">): DraftChange[] {
  return Object.entries(groups).flatMap(([name, written]): DraftChange[] => {
    refuseBadReporterPaths(written);
    const before = draft.groups.get(name);
    // A file that is silent on these leaves them as they are.
    const { description = "", automaticGuard = true } = before ?? {};
    const after = { description, automaticGuard, ...DEFAULT_SETTINGS, ...written };
    draft.groups.set(name, after);
    if (!before)
      return [{ sentences: [`Create group ${name}`], store: (edit) => createGroup(edit, name, after) }];
    const keys = changedKeys(before, after);
    if (keys.length === 0) return [];
    return [
      {
        sentences: [`Change ${keys.join(", ")} of group ${name}`],
        store: (edit) => changeGroup(edit, name, after),
      },
    ];
  });
}

function ruleLine(rule: RuleInput): string {
  return `${rule.action} ${describeRule(rule)}`;
}

/** A rule of the file is a rule of the draft when both decide the same thing in the same places. */
function reconcileRules(draft: Draft, inputs: Section<"rules">): DraftChange {
  const groups = new Set(draft.groups.keys());
  const unclaimed = new Map(draft.rules.map((rule) => [ruleIdentity(rule), rule]));
  const places = new Map<string, number>();
  const entries = inputs.map((input, index) => {
    const identity = ruleIdentity(input);
    const before = unclaimed.get(identity);
    const repeats = places.get(identity);
    unclaimed.delete(identity);
    places.set(identity, index);
    const rule = withId({ id: before?.id, ...input });
    const isKept = before !== undefined && ruleText(before) === canonicalJson(rule);
    // A kept rule stays the same object, with the work that was done on it.
    return { rule: isKept ? before : rule, before, repeats, isKept };
  });
  refuseProblems(
    entries.map(({ rule, repeats, isKept }) => {
      if (repeats !== undefined) return [{ message: `It repeats rule ${repeats + 1}. Remove one of them.` }];
      return isKept ? [] : problemsOf(rule, groups);
    }),
  );
  draft.rules = oldestFirst(entries.map(({ rule }) => rule));
  const written = entries.filter(({ isKept }) => !isKept);
  const removed: Rule[] = [...unclaimed.values()];
  return {
    sentences: [
      ...removed.map((rule) => `Delete rule: ${ruleLine(rule)}`),
      ...written.map(({ rule, before }) => `${before ? "Change" : "Add"} rule: ${ruleLine(rule)}`),
    ],
    async store(edit) {
      await deleteRules(edit, idsOf(removed));
      await saveRules(
        edit,
        written.map(({ rule }) => rule),
      );
    },
  };
}

function reconcileCallPolicies(draft: Draft, inputs: Section<"callPolicies">): DraftChange {
  const groups = new Set(draft.groups.keys());
  const before = new Map(draft.callPolicies.map((policy) => [policy.name, policy]));
  const after = new Map(inputs.map((input) => [input.name, checkedCallPolicy(input, groups)]));
  if (after.size < inputs.length)
    throw new ApiError(400, "bad-policy-file", "Two call policies have the same name. Rename one.");
  draft.callPolicies = byName([...after.values()]);
  const removed = [...before.keys()].filter((name) => !after.has(name));
  const written = draft.callPolicies.filter((policy) => differ(policy, before.get(policy.name)));
  return {
    sentences: [
      ...removed.map((name) => `Delete call policy ${name}`),
      ...written.map(({ name }) => `${before.has(name) ? "Change" : "Add"} call policy ${name}`),
    ],
    async store(edit) {
      const rows = await readCallPolicies(edit.tx);
      for (const { id, name } of rows) if (removed.includes(name)) await deleteCallPolicy(edit, id);
      for (const policy of written)
        await saveCallPolicy(edit, policy, rows.find(({ name }) => name === policy.name)?.id);
    },
  };
}

function reconcileNeeds(draft: Draft, written: Section<"needs">): DraftChange[] {
  const changed = Object.entries(written).filter(([key, needs]) => differ(needs, draft.needs.get(key)));
  return changed.map(([key, needs]) => {
    draft.needs.set(key, needs);
    return {
      sentences: [`Set the needs of ${key}`],
      async store({ tx, audit }) {
        await saveNeeds(tx, key, needs);
        audit("needs.changed", key, { needs });
      },
    };
  });
}

function reconcilePins(draft: Draft, written: Section<"pins">): DraftChange[] {
  const before = draft.pins;
  const tidied = Object.entries(written).map(([key, pins]) => [key, tidyPins(pins)] as const);
  draft.pins = new Map(tidied.filter(([, pins]) => pins.length > 0));
  return [...new Set([...draft.pins.keys(), ...before.keys()])].flatMap((key) => {
    const pins = draft.pins.get(key) ?? [];
    if (!differ(pins, before.get(key) ?? [])) return [];
    const sentence = `${pins.length > 0 ? "Set" : "Remove"} the tool pins of ${key}`;
    return [{ sentences: [sentence], store: (edit: DraftEdit) => replacePins(edit, key, pins) }];
  });
}

/** Makes `draft` what the file says. Groups come first, since the rest may name a new one. */
export function reconcile(
  draft: Draft,
  { groups = {}, rules, callPolicies, needs = {}, pins }: PolicyDocument,
): DraftChange[] {
  return [
    ...reconcileGroups(draft, groups),
    ...(rules ? [reconcileRules(draft, rules)] : []),
    ...(callPolicies ? [reconcileCallPolicies(draft, callPolicies)] : []),
    ...reconcileNeeds(draft, needs),
    ...(pins ? reconcilePins(draft, pins) : []),
  ].filter(({ sentences }) => sentences.length > 0);
}
