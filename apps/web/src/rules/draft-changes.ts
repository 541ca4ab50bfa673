import { type Rule, type RuleInput, type RuleProposal, type RuleRepeat } from "@ambit/schema";
import { type Answer, request } from "../api/client.ts";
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

const NOTHING_ADDED = { items: [], existing: [], merged: [], repeats: [] };

/** `alsoUndo` takes back whatever else was changed with them. */
export async function saveRules(list: Drafted[], alsoUndo?: () => Promise<unknown>): Promise<void> {
  const changed: Rule[] = [];
  const rules: RuleInput[] = [];
  // Undoing must not erase what someone else has made of these rules since.
  const seen: Record<string, string> = {};
  for (const { replaces, ...rule } of list) {
    if (replaces) {
      const { id, updatedAt } = replaces;
      const saved = await request("PUT /rules/:id", {
        params: { id },
        body: { ...rule, seen: { updatedAt } },
      });
      seen[id] = saved.updatedAt;
      changed.push({ id, ...replaces.rule });
    } else rules.push(rule);
  }
  const { items, existing, merged, repeats }: Answer<"POST /rules/bulk"> =
    rules.length > 0 ? await request("POST /rules/bulk", { body: { rules } }) : NOTHING_ADDED;
  for (const { id, updatedAt } of [...items, ...merged]) seen[id] = updatedAt;
  const ids = items.map((rule) => rule.id);
  const merges = repeats.filter(({ before, changed }) => changed.length > 0 && existing.includes(before.id));
  const earlier = [...changed, ...merges.map(({ before }) => before)];
  const message = [
    ...(ids.length > 0 ? [`Added ${count(ids.length, "rule")} to the draft.`] : []),
    ...(changed.length > 0 ? [`Changed ${count(changed.length, "rule")} in the draft.`] : []),
    ...(existing.length > 0 ? [`The draft had ${count(existing.length, "rule")} already.`] : []),
    ...new Set(repeats.map(describeRepeat)),
  ].join(" ");
  if (ids.length + earlier.length === 0) return message === "" ? undefined : notify(message);
  offerUndo(message, async () => {
    await alsoUndo?.();
    if (ids.length > 0) await request("POST /rules/bulk-delete", { body: { ids, seen } });
    for (const { id, ...rule } of earlier.toReversed()) {
      const body = { ...rule, seen: { updatedAt: seen[id] ?? "" } };
      seen[id] = (await request("PUT /rules/:id", { params: { id }, body })).updatedAt;
    }
  });
}

export async function deleteRules(ids: string[]): Promise<void> {
  const { rules } = await request("POST /rules/bulk-delete", { body: { ids } });
  offerUndo(`Deleted ${count(rules.length, "rule")} from the draft.`, () =>
    request("POST /rules/bulk", { body: { rules } }),
  );
}
