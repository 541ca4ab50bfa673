import { type GroupChange, type RuleInput, type RuleProposal, type RuleRepeat } from "@ambit/schema";
import { request } from "../api/client.ts";
import { notify } from "../api/hooks.ts";
import { dayOf } from "../kit/forms/days.ts";
import { offerUndo, withdrawUndo } from "../kit/forms/undo.tsx";
import { count } from "../kit/text/format.ts";

export function describeRepeat({ after, changed, leftOut }: RuleRepeat): string {
  const words: Partial<Record<keyof RuleInput, string>> = {
    provide: "definition",
    guard: "guard settings",
    expiresAt: after.expiresAt
      ? `expiry (${dayOf(after.expiresAt)}, for everyone it covers)`
      : "lack of an expiry",
  };
  const taken = changed.map((field) => words[field] ?? field).join(", ");
  return [taken ? `It takes this one's ${taken}.` : "This adds nothing to it.", ...leftOut].join(" ");
}

/** A rule for the draft: a new one, or one that takes another's place. */
export type Drafted = RuleInput & { replaces?: NonNullable<RuleProposal["replaces"]>; draftAt?: string };

interface GroupEdit {
  name: string;
  before: GroupChange;
  after: GroupChange;
}

export function ruleIn({ replaces: _replaces, draftAt: _draftAt, ...rule }: Drafted): RuleInput {
  return rule;
}

function timesOf(rules: { id: string; updatedAt: string }[]): Record<string, string> {
  return Object.fromEntries(rules.map(({ id, updatedAt }) => [id, updatedAt]));
}

/** All or none, the group too. */
export async function saveRules(list: Drafted[], group?: GroupEdit): Promise<void> {
  if (list.length === 0 && !group) return;
  const changed = list.flatMap(({ replaces }) => replaces ?? []);
  const { items, existing, merged, replaced, repeats } = await request("POST /rules/bulk", {
    body: {
      rules: list.flatMap((each) => (each.replaces ? [] : ruleIn(each))),
      replace: list.flatMap((each) => (each.replaces ? { ...ruleIn(each), id: each.replaces.id } : [])),
      group: group && { name: group.name, ...group.after, seen: group.before },
      seen: timesOf(changed),
      seenUntil: list.flatMap(({ draftAt }) => draftAt ?? []).sort()[0],
    },
  });
  const ids = items.map((rule) => rule.id);
  const merges = repeats.filter(({ before, changed }) => changed.length > 0 && existing.includes(before.id));
  const earlier = [
    ...changed.map(({ id, rule }) => ({ ...rule, id })),
    ...merges.map(({ before }) => before),
  ];
  const message = [
    ...(ids.length > 0 ? [`Added ${count(ids.length, "rule")} to the draft.`] : []),
    ...(changed.length > 0 ? [`Changed ${count(changed.length, "rule")} in the draft.`] : []),
    ...(existing.length > 0 ? [`The draft had ${count(existing.length, "rule")} already.`] : []),
    ...new Set(repeats.map(describeRepeat)),
  ].join(" ");
  withdrawUndo();
  if (ids.length + earlier.length === 0) return message === "" ? undefined : notify(message);
  offerUndo(message, async () => {
    // Undoing must not erase what someone else has made of these rules since.
    const seen = timesOf([...replaced, ...items, ...merged]);
    await request("POST /rules/bulk", {
      body: {
        rules: [],
        replace: earlier.toReversed(),
        delete: ids,
        seen,
        group: group && { name: group.name, ...group.before, seen: group.after },
      },
    });
  });
}

export async function deleteRules(ids: string[]): Promise<void> {
  const { rules } = await request("POST /rules/bulk-delete", { body: { ids } });
  offerUndo(`Deleted ${count(rules.length, "rule")} from the draft.`, () =>
    request("POST /rules/bulk", { body: { rules } }),
  );
}
