import { type Column, ilike, or, type SQL, sql } from "drizzle-orm";
import { type PgDatabase, type PgQueryResultHKT, timestamp } from "drizzle-orm/pg-core";

/**
 * The database or a transaction on it. Inside a transaction use only its own handle: the embedded database has one
 * connection, and a query on the outer handle would wait for ever.
 */
export type Database = PgDatabase<PgQueryResultHKT>;

export interface OpenDatabase {
  db: Database;
  close: () => Promise<void>;
}

/** Runs raw SQL. Both drivers give `bigint` as a number and timestamps as PostgreSQL's own text. */
export async function rowsOf<Row>(db: Database, query: SQL): Promise<Row[]> {
  const result = (await db.execute(query)) as Row[] | { rows: Row[] };
  return Array.isArray(result) ? result : result.rows;
}

/** The row of a statement that always gives one, such as an insert. */
export function only<Row>(rows: Row[]): Row {
  const [row] = rows;
  if (row === undefined) throw new Error("The statement gave no row");
  return row;
}

/** Waits until no other transaction, on any replica, holds the lock of this name. */
export async function lockUntilCommit(transaction: Database, name: string): Promise<void> {
  await transaction.execute(sql`select pg_advisory_xact_lock(hashtext(${name}))`);
}

/** A column for a moment in time, at the precision of a `Date`. */
export function moment(): ReturnType<typeof timestamp<"date">> {
  return timestamp({ withTimezone: true, precision: 3, mode: "date" });
}

/** A `LIKE` pattern that finds this text anywhere, with no wildcard of its own. */
export function containing(text: string): string {
  return `%${text.replace(/[\\%_]/g, "\\$&")}%`;
}

/** For a list's search box. Without text there is no condition. */
export function anyHolds(columns: (Column | SQL)[], text: string | undefined): SQL | undefined {
  return text ? or(...columns.map((column) => ilike(column, containing(text)))) : undefined;
}
