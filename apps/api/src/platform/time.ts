import { type Column, type SQL, sql } from "drizzle-orm";

export const MINUTE_MS = 60_000;
export const HOUR_MS = 60 * MINUTE_MS;
export const DAY_MS = 24 * HOUR_MS;

export function fromNow(milliseconds: number): Date {
  return new Date(Date.now() + milliseconds);
}

export function daysAgo(days: number): Date {
  return fromNow(-days * DAY_MS);
}

/** By the database's clock, which all replicas share. */
export function fromNowInDatabase(milliseconds: number): SQL {
  return sql`now() + make_interval(secs => ${milliseconds / 1000}::float8)`;
}

type AsText<Value> = Value extends Date ? string : Value;
export type DatesAsText<Row> = { [Field in keyof Row]: AsText<Row[Field]> };

/** A row as an answer has it. Only its own fields are converted, and not those of objects within it. */
export function datesAsText<Row extends object>(row: Row): DatesAsText<Row> {
  const fields = Object.entries(row).map(([name, value]) => [
    name,
    value instanceof Date ? value.toISOString() : value,
  ]);
  return Object.fromEntries(fields);
}

/**
 * Whether a wait of at most `longestMs` is over. One that ends further off than that began while the clock was wrong,
 * and counts as over. The extra minute allows for a statement that waited for a lock.
 */
export function isDue(endsAt: Column, longestMs: number): SQL {
  return sql`(${endsAt} <= now() or ${endsAt} > ${fromNowInDatabase(longestMs + MINUTE_MS)})`;
}

export const LONGEST_RETRY_WAIT_MS = 5 * MINUTE_MS;

/** When to try again a message that has just failed: after a wait that doubles, or never once it is too old. */
export function nextTry(
  { attempts, createdAt }: { attempts: number; createdAt: Date },
  giveUpAfterMs: number,
): Date | null {
  if (createdAt < fromNow(-giveUpAfterMs)) return null;
  return fromNow(Math.min(5000 * 2 ** attempts, LONGEST_RETRY_WAIT_MS));
}
