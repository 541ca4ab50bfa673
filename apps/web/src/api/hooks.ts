import type { RouteKey } from "@ambit/schema";
import { useInterval } from "@mantine/hooks";
import { notifications } from "@mantine/notifications";
import {
  keepPreviousData,
  MutationCache,
  QueryCache,
  QueryClient,
  type UseMutationResult,
  type UseQueryOptions,
  type UseQueryResult,
  useMutation,
  useQuery,
} from "@tanstack/react-query";
import { type Answer, ApiError, type Input, send } from "./client.ts";
import { noteChangeStarted } from "./double-click.ts";
import { errorText } from "./error-text.ts";

export const SESSION_KEY = ["session"];

function noticeEndedSession(error: Error): void {
  if (error instanceof ApiError && error.status === 401)
    void queryClient.invalidateQueries({ queryKey: SESSION_KEY });
}

/** A dialog goes when its row does, and with it whatever was typed there. */
function mayRefresh(): boolean {
  return !document.hidden && !document.querySelector("[role=dialog]");
}

/**
 * One change shows in many places: counts, the draft, the audit log. What is on screen is fetched again. The rest is
 * dropped, so that no page opens as it was before the change.
 */
function forgetAnswers(): void {
  queryClient.removeQueries({ predicate: (query) => query.getObserversCount() === 0 });
  void queryClient.invalidateQueries();
}

export const queryClient = new QueryClient({
  queryCache: new QueryCache({
    onError: (error, query) => query.queryKey !== SESSION_KEY && noticeEndedSession(error),
  }),
  mutationCache: new MutationCache({
    onMutate: noteChangeStarted,
    onError: noticeEndedSession,
    onSettled: forgetAnswers,
  }),
  defaultOptions: {
    // The service is often on loopback, where it answers while the browser thinks that it is offline.
    mutations: { networkMode: "always" },
    queries: {
      networkMode: "always",
      refetchOnWindowFocus: mayRefresh,
      retry: (failures, error) =>
        failures < 2 && !(error instanceof ApiError && error.status >= 400 && error.status < 500),
    },
  },
});

interface ReadOptions<Data> {
  enabled?: boolean;
  refetchInterval?: UseQueryOptions<Data>["refetchInterval"];
  /** 0 never shows an answer from an earlier visit. */
  gcTime?: number;
  /** Shows the last answer while the next one loads. */
  keepPrevious?: boolean;
}

/** Reads from the API. Previews and checks are POSTs that change nothing, so they go through here too. */
export function useApi<Key extends RouteKey>(
  key: Key,
  input: Input<Key>,
  { keepPrevious, ...options }: ReadOptions<Answer<Key>> = {},
): UseQueryResult<Answer<Key>> {
  return useQuery({
    queryKey: [key, input],
    queryFn: async ({ signal }) => (await send(key, input, signal)).json(),
    placeholderData: keepPrevious ? keepPreviousData : undefined,
    ...options,
  });
}

/** Keeps a page's answers up to date together, so that a figure is never newer than the list beside it. */
export function useLivePage(routes: RouteKey[], everyMs: number): void {
  function refresh(): void {
    if (!mayRefresh()) return;
    for (const route of routes)
      void queryClient.invalidateQueries({ queryKey: [route] }, { cancelRefetch: false });
  }
  useInterval(refresh, everyMs, { autoInvoke: true });
}

export function notify(message: string): void {
  notifications.show({ message, role: "status" });
}

export function notifyFailure(error: Error): void {
  notifications.show({ color: "red", message: errorText(error), autoClose: 12_000 });
}

/** A change with no form of its own: the outcome is shown as a notification. */
export function useChange<Argument = void>(
  change: (argument: Argument) => Promise<unknown>,
  done?: string,
): UseMutationResult<unknown, Error, Argument> {
  return useMutation({
    mutationFn: change,
    onSuccess: () => done && notify(done),
    onError: notifyFailure,
  });
}
