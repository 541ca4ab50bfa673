import type { RuleInput } from "@ambit/schema";
import { request } from "../api/client.ts";
import { notify } from "../api/hooks.ts";
import { count } from "../kit/format.ts";
import { offerUndo } from "../kit/undo.tsx";

export async function addRules(rules: RuleInput[]): Promise<void> {
  const { items } = await request("POST /rules/bulk", { body: { rules } });
  const ids = items.map((rule) => rule.id);
  if (ids.length === 0) notify("The draft already says this.");
  else
    offerUndo(`Added ${count(ids.length, "rule")} to the draft.`, () =>
      request("POST /rules/bulk-delete", { body: { ids } }),
    );
}

export async function deleteRules(ids: string[]): Promise<void> {
  const { rules } = await request("POST /rules/bulk-delete", { body: { ids } });
  offerUndo(`Deleted ${count(rules.length, "rule")} from the draft.`, () =>
    request("POST /rules/bulk", { body: { rules } }),
  );
}
