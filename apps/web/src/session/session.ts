import { hasRole, type Role, type Session } from "@ambit/schema";
import { type UseQueryResult, useQuery } from "@tanstack/react-query";
import { createContext, useContext } from "react";
import { request, setCsrfToken } from "../api/client.ts";
import { queryClient, SESSION_KEY } from "../api/hooks.ts";

export const SessionContext = createContext<Session | null>(null);

export function adoptSession(session: Session): Session {
  setCsrfToken(session.csrfToken ?? "");
  return session;
}

export function useSessionQuery(): UseQueryResult<Session> {
  return useQuery({
    queryKey: SESSION_KEY,
    queryFn: async () => adoptSession(await request("GET /session")),
  });
}

export function enterSession(session: Session): void {
  // Whoever was signed in before may have seen more.
  queryClient.removeQueries({ predicate: (query) => query.queryKey !== SESSION_KEY });
  queryClient.setQueryData(SESSION_KEY, adoptSession(session));
}

export function useSession(): Session {
  const session = useContext(SessionContext);
  if (!session) throw new Error("useSession needs a SessionContext above it");
  return session;
}

/** Only decides what to show: the service checks every request itself. */
export function useCan(needed: Role): boolean {
  const { user } = useSession();
  return user !== null && hasRole(user.role, needed);
}
