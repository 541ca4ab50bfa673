import { type RuleInput, type RuleProposal, type RuleRepeat } from "@ambit/schema";
import { request } from "../api/client.ts";
import { notify } from "../api/hooks.ts";
import { dayOf } from "../kit/forms/days.ts";
import { offerUndo } from "../kit/forms/undo.tsx";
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
export type Drafted = RuleInput & { replaces?: NonNullable<RuleProposal["replaces"]> };

function timesOf(rules: { id: string; updatedAt: string }[]): Record<string, string> {
  return Object.fromEntries(rules.map(({ id, updatedAt }) => [id, updatedAt]));
}

/** All or none. `alsoUndo` takes back whatever else was changed with them. */
export async function saveRules(list: Drafted[], alsoUndo?: () => Promise<unknown>): Promise<void> {
  if (list.length === 0) return;
  const changed = list.flatMap(({ replaces }) => replaces ?? []);
  const { items, existing, merged, replaced, repeats } = await request("POST /rules/bulk", {
    body: {
      rules: list.flatMap(({ replaces, ...rule }) => (replaces ? [] : rule)),
      replace: list.flatMap(({ replaces, ...rule }) => (replaces ? { ...rule, id: replaces.id } : [])),
      seen: timesOf(changed),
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
  if (ids.length + earlier.length === 0) return message === "" ? undefined : notify(message);
  offerUndo(message, async () => {
    await alsoUndo?.();
    // Undoing must not erase what someone else has made of these rules since.
    const seen = timesOf([...replaced, ...items, ...merged]);
    await request("POST /rules/bulk", {
      body: { rules: [], replace: earlier.toReversed(), delete: ids, seen },
    });
  });
}

export async function deleteRules(ids: string[]): Promise<void> {
  const { rules } = await request("POST /rules/bulk-delete", { body: { ids } });
  offerUndo(`Deleted ${count(rules.length, "rule")} from the draft.`, () =>
    request("POST /rules/bulk", { body: { rules } }),
  );
}
