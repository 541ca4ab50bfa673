import type { Database } from "../platform/database.ts";

const MOST_PER_TRANSACTION = 16;

interface Waiting<Job, Result> {
  job: Job;
  resolve: (result: Result) => void;
  reject: (error: unknown) => void;
}

/**
 * Runs the jobs that arrive while a transaction is open together in the next one. Their statements travel together and
 * share one commit, and a flood of them takes one connection. Each caller is answered only after that commit.
 */
export class SharedTransactions<Job extends { id: string }, Result> {
  readonly #db: Database;
  readonly #work: (transaction: Database, job: Job) => Promise<Result>;
  #queue: Waiting<Job, Result>[] = [];
  #isDraining = false;

  constructor(db: Database, work: (transaction: Database, job: Job) => Promise<Result>) {
    this.#db = db;
    this.#work = work;
  }

  run(job: Job): Promise<Result> {
    return new Promise((resolve, reject) => {
      this.#queue.push({ job, resolve, reject });
      if (!this.#isDraining) void this.#drain();
    });
  }

  async #drain(): Promise<void> {
    this.#isDraining = true;
    while (this.#queue.length > 0) await this.#commit(this.#takeBatch());
    this.#isDraining = false;
  }

  /** Jobs with one id take turns. Sorted, so that rows are locked in the same order everywhere. */
  #takeBatch(): Waiting<Job, Result>[] {
    const batch = new Map<string, Waiting<Job, Result>>();
    for (const waiting of this.#queue) {
      if (batch.size < MOST_PER_TRANSACTION && !batch.has(waiting.job.id)) batch.set(waiting.job.id, waiting);
    }
    this.#queue = this.#queue.filter((waiting) => batch.get(waiting.job.id) !== waiting);
    return [...batch.values()].sort((one, other) => (one.job.id < other.job.id ? -1 : 1));
  }

  /** One job's fault, or a deadlock with another replica, must not cost the others: each then runs alone. */
  async #commit(batch: Waiting<Job, Result>[]): Promise<void> {
    try {
      const results = await this.#db.transaction(async (transaction) => {
        const running = batch.map(({ job }) => this.#work(transaction, job));
        // No job may still be sending statements when the transaction ends.
        await Promise.allSettled(running);
        return Promise.all(running);
      });
      for (const [index, { resolve }] of batch.entries()) resolve(results[index] as Result);
    } catch (error) {
      if (batch.length === 1) batch[0]?.reject(error);
      else await Promise.all(batch.map((waiting) => this.#commit([waiting])));
    }
  }
}
