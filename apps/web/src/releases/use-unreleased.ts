import { useApi } from "../api/hooks.ts";

/** The groups that publishing would change. A new installation, where nothing is decided yet, has none. */
export function useUnreleasedGroups(enabled = true): string[] {
  const groups = useApi("GET /groups", {}, { enabled }).data?.items ?? [];
  const isUntouched = groups.every(
    ({ released, mode, hardening }) => !released && mode === "monitor" && Object.keys(hardening).length === 0,
  );
  const rules = useApi("GET /rules", { query: { limit: 1 } }, { enabled: groups.length > 0 && isUntouched })
    .data?.items;
  return isUntouched && !rules?.length
    ? []
    : groups.filter((group) => group.hasDraftChanges).map((group) => group.name);
}
