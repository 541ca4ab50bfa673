import { canonicalJson } from "@ambit/text/formats";
import { conflict } from "./errors.ts";

/** Refuses to save over a change that the caller has not seen. `seen` is what they read of the fields, if they say. */
export function refuseUnseenChanges<Fields extends object>(
  what: string,
  current: NoInfer<Fields>,
  seen: Fields | undefined,
): void {
  const fields = Object.keys(seen ?? {}) as (keyof Fields)[];
  const changed = fields.filter((field) => canonicalJson(current[field]) !== canonicalJson(seen?.[field]));
  if (changed.length === 0) return;
  throw conflict(
    "edit-conflict",
    `Someone has changed ${what} since you opened it. Nothing was saved. Reload to see their change, then make yours again.`,
    { changed },
  );
}
