import { useLocation, useNavigate, useParams } from "@tanstack/react-router";

export type Search = Record<string, string | undefined>;

/** The query string, and a way to change some of it. `undefined` removes a parameter. */
export function useUrlState(): [Search, (change: Search) => void] {
  const search: Search = useLocation().search;
  const navigate = useNavigate();
  function update(change: Search): void {
    void navigate({
      to: ".",
      search: (current: Search) => ({ ...current, ...change }),
      replace: true,
      resetScroll: false,
    });
  }
  return [search, update];
}

/** The `$id` of the page's path. */
export function usePathId(): string {
  return useParams({ strict: false }).id;
}
