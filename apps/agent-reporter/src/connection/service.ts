import { setTimeout as sleep } from "node:timers/promises";
import { API_PREFIX, type deviceProtocolRoutes, type Parsed, type Sent } from "@ambit/schema";
import { foreignAnswer, isCheckInAnswer, openAnswer } from "./answers.ts";
import { ServiceFault } from "./faults.ts";
import { checkServerAddress } from "./server-address.ts";
import type { Settings } from "./settings.ts";
import { openTransport } from "./transport.ts";

type Route = keyof typeof deviceProtocolRoutes;

/** Inside the 300 seconds that the strictest MDM allows a script. */
const DEADLINE_MS = 180_000;
const ATTEMPT_TIMEOUT_MS = 45_000;
/** Attempts that the service itself postponed, with `Retry-After`, count only against the deadline. */
const MAX_ATTEMPTS = 4;
const FIRST_BACKOFF_MS = 250;
/** Each of these makes a device, so it is repeated only when it surely had no effect. */
const UNREPEATABLE: Route[] = ["POST /device/enroll", "POST /device/split"];

export interface Service {
  peer: string;
  call<Key extends Route>(route: Key, body: Sent<Key, "body">): Promise<Parsed<Key, "response">>;
}

interface Target {
  server: string;
  credential?: string;
  settings: Settings;
  /** When to give up, in epoch milliseconds. */
  deadline?: number;
}

export function newDeadline(): number {
  return Date.now() + DEADLINE_MS;
}

async function isExpected(route: Route, answer: Record<string, unknown>): Promise<boolean> {
  if (route === "POST /device/check-in") return isCheckInAnswer(answer);
  if (route.startsWith("PUT ")) return answer.ok === true;
  return (await import("./contracts.ts")).fitsContract(route, answer);
}

/** Jittered, so that a fleet that failed together does not return together. */
function pauseBeforeRetry(route: Route, { facts }: ServiceFault, attempt: number): number | undefined {
  if (!facts.retry || (facts.retry === "maybe" && UNREPEATABLE.includes(route))) return undefined;
  if (facts.retryAfterMs) return facts.retryAfterMs * (1 + Math.random() / 2);
  return attempt < MAX_ATTEMPTS ? FIRST_BACKOFF_MS * 2 ** (attempt - 1) * (1 + Math.random()) : undefined;
}

export async function connect({
  server,
  credential,
  settings,
  deadline = newDeadline(),
}: Target): Promise<Service> {
  const base = checkServerAddress(server);
  const transport = await openTransport(new URL(base), settings);
  const { peer } = transport;

  async function attempt(route: Route, json: string | undefined): Promise<unknown> {
    const [method = "", path] = route.split(" ");
    const timeoutMs = Math.max(1, Math.min(ATTEMPT_TIMEOUT_MS, deadline - Date.now()));
    const incoming = await transport.exchange({
      method,
      url: `${base}${API_PREFIX}${path}`,
      credential,
      json,
      timeoutMs,
    });
    const answer = openAnswer(peer, incoming);
    if (await isExpected(route, answer)) return answer;
    throw foreignAnswer(peer, incoming);
  }

  async function call<Key extends Route>(
    route: Key,
    body: Sent<Key, "body">,
  ): Promise<Parsed<Key, "response">> {
    const json = body === undefined ? undefined : JSON.stringify(body);
    for (let count = 1; ; count++) {
      try {
        return (await attempt(route, json)) as Parsed<Key, "response">;
      } catch (error) {
        const pause = error instanceof ServiceFault ? pauseBeforeRetry(route, error, count) : undefined;
        if (pause === undefined || Date.now() + pause >= deadline) throw error;
        await sleep(pause);
      }
    }
  }
  return { peer, call };
}
