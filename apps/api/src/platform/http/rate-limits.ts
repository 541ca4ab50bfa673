import fastifyRateLimit, { normalizeIP } from "@fastify/rate-limit";
import { eq, sql } from "drizzle-orm";
import type { FastifyInstance, FastifyRequest } from "fastify";
import { type Database, only } from "../database/database.ts";
import { attempts } from "../database/tables.ts";
import { ApiError } from "../errors.ts";
import { fromNowInDatabase, isDue, MINUTE_MS } from "../time.ts";

/** Per minute and replica. Devices count by credential, since thousands may share one address. */
export const requestsPerMinute = { device: 600, person: 30_000, address: 60_000 } as const;

function rateLimited(message: string, retryAfterSeconds: number): ApiError {
  return new ApiError(429, "rate-limited", message, { retryAfterSeconds });
}

function allowanceOf({ deviceId, actor, ip }: FastifyRequest): { key: string; max: number } {
  if (deviceId) return { key: deviceId, max: requestsPerMinute.device };
  if (actor) return { key: actor.personId, max: requestsPerMinute.person };
  return { key: normalizeIP(ip), max: requestsPerMinute.address };
}

/** Gives a check to make once the caller is known, which throws when they are over their rate. */
export async function createRateLimiter(
  app: FastifyInstance,
): Promise<(request: FastifyRequest) => Promise<void>> {
  await app.register(fastifyRateLimit, {
    global: false,
    timeWindow: MINUTE_MS,
    keyGenerator: (request) => allowanceOf(request).key,
    max: (request) => allowanceOf(request).max,
  });
  const count = app.createRateLimit();
  return async (request) => {
    const rate = await count(request);
    if (rate.isAllowed || !rate.isExceeded) return;
    throw rateLimited(`More than ${rate.max} requests in a minute. Wait, then try again.`, rate.ttlInSeconds);
  };
}

const ATTEMPT_WINDOW_MS = 15 * MINUTE_MS;

/** Counts a guess at a password in the database, so that the limit holds across replicas and restarts. */
export async function countAttempt(db: Database, key: string, allowed: number): Promise<void> {
  const resetsAt = fromNowInDatabase(ATTEMPT_WINDOW_MS);
  const lapsed = isDue(attempts.resetsAt, ATTEMPT_WINDOW_MS);
  const row = only(
    await db
      .insert(attempts)
      .values({ key, count: 1, resetsAt })
      .onConflictDoUpdate({
        target: attempts.key,
        set: {
          count: sql`case when ${lapsed} then 1 else ${attempts.count} + 1 end`,
          resetsAt: sql`case when ${lapsed} then ${resetsAt} else ${attempts.resetsAt} end`,
        },
      })
      .returning(),
  );
  if (row.count <= allowed) return;
  const seconds = Math.max(1, Math.ceil((row.resetsAt.getTime() - Date.now()) / 1000));
  throw rateLimited(`Too many wrong passwords. Try again in ${Math.ceil(seconds / 60)} minutes.`, seconds);
}

/** A right guess does not count. */
export async function refundAttempt(db: Database, key: string): Promise<void> {
  await db
    .update(attempts)
    .set({ count: sql`${attempts.count} - 1` })
    .where(eq(attempts.key, key));
}
