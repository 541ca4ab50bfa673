import { setMaxListeners } from "node:events";
import { setTimeout } from "node:timers/promises";
import { eq } from "drizzle-orm";
import type { Database } from "../database/database.ts";
import { jobs } from "../database/tables.ts";
import { loggable } from "../errors.ts";
import { fromNowInDatabase, isDue } from "../time.ts";
import type { Context } from "./context.ts";

export interface Job {
  name: string;
  everyMs: number;
  run: () => Promise<unknown>;
}

/** A running job renews its claim; if its replica dies, another takes over after this long. */
const LEASE_MS = 30_000;
const LONGEST_POLL_MS = 60_000;

async function postpone(db: Database, job: Job, milliseconds: number): Promise<void> {
  await db
    .update(jobs)
    .set({ dueAt: fromNowInDatabase(milliseconds) })
    .where(eq(jobs.name, job.name));
}

export async function runIfDue(db: Database, job: Job): Promise<void> {
  const lease = { dueAt: fromNowInDatabase(LEASE_MS) };
  const claimed = await db
    .insert(jobs)
    .values({ name: job.name, ...lease })
    .onConflictDoUpdate({
      target: jobs.name,
      set: lease,
      setWhere: isDue(jobs.dueAt, Math.max(job.everyMs, LEASE_MS)),
    })
    .returning();
  if (claimed.length === 0) return;
  // A failed renewal means that the database is down, which the job itself reports.
  const renewal = setInterval(() => void postpone(db, job, LEASE_MS).catch(() => undefined), LEASE_MS / 3);
  try {
    await job.run();
  } finally {
    clearInterval(renewal);
  }
  await postpone(db, job, job.everyMs);
}

/** Gives a function that stops the jobs and waits for those that are running. */
export function startJobs({ db, log }: Context, list: Job[]): () => Promise<void> {
  const stopping = new AbortController();
  setMaxListeners(list.length, stopping.signal);
  const loops = list.map(async (job) => {
    while (!stopping.signal.aborted) {
      await runIfDue(db, job).catch((error: unknown) =>
        log.error({ job: job.name, error: loggable(error) }, "job failed"),
      );
      await setTimeout(Math.min(job.everyMs, LONGEST_POLL_MS), undefined, { signal: stopping.signal }).catch(
        () => undefined,
      );
    }
  });
  return async () => {
    stopping.abort();
    await Promise.all(loops);
  };
}
