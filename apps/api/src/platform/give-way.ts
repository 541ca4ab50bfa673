import { setImmediate } from "node:timers/promises";

/** Short, since an upload makes dozens of round trips to the database, and each of them waits for the next pause. */
const PAUSE_EVERY_MS = 1;
const MOST_TURNS = 16;

let pauseAt = 0;

async function pauseFor(overdueMs: number): Promise<void> {
  for (let turns = Math.min(overdueMs / PAUSE_EVERY_MS, MOST_TURNS); turns >= 0; turns--)
    await setImmediate();
}

/**
 * Await it between the steps of long work, so that devices are answered meanwhile. Most calls cost next to nothing. A
 * request takes several turns of the event loop, so a long step earns several, and nobody waits for two such steps.
 */
export async function giveWay(): Promise<void> {
  const dueAt = pauseAt;
  const overdueMs = performance.now() - dueAt;
  if (overdueMs < 0) return;
  await pauseFor(overdueMs);
  // Other work that paused too has just had its step, in this very turn, so a request would wait for both.
  if (pauseAt !== dueAt) await pauseFor(performance.now() - pauseAt);
  pauseAt = performance.now() + PAUSE_EVERY_MS;
}

/** Like `map`, and gives way between the items. */
export async function mapPaced<Item, Result>(
  items: Iterable<Item>,
  map: (item: Item) => Result,
): Promise<Result[]> {
  const results: Result[] = [];
  for (const item of items) {
    await giveWay();
    results.push(map(item));
  }
  return results;
}

/** Runs the steps to their result, and gives way between them. */
export async function runPaced<Result>(steps: Iterator<unknown, Result>): Promise<Result> {
  for (;;) {
    await giveWay();
    const step = steps.next();
    if (step.done) return step.value;
  }
}
