import { type Column, ilike, not, or, type SQL, sql } from "drizzle-orm";
import { type PgDatabase, PgDialect, type PgQueryResultHKT, timestamp } from "drizzle-orm/pg-core";

/**
 * The database or a transaction on it. Inside a transaction use only its own handle: the embedded database has one
 * connection, and a query on the outer handle would wait for ever.
 */
export type Database = PgDatabase<PgQueryResultHKT>;

export interface OpenDatabase {
  db: Database;
  close: () => Promise<void>;
}

/** The two drivers give the rows of raw SQL in different shapes. */
function rowsIn<Row>(result: unknown): Row[] {
  return Array.isArray(result) ? result : (result as { rows: Row[] }).rows;
}

/** Runs raw SQL. Both drivers give `bigint` as a number and timestamps as PostgreSQL's own text. */
export async function rowsOf<Row>(db: Database, query: SQL): Promise<Row[]> {
  return rowsIn(await db.execute(query));
}

type Scalar = string | number | boolean | null;

/** Raw SQL that is built once and planned once per connection. Unlike Drizzle's `prepare`, it also runs in transactions. */
export function prepared<Values extends Record<string, Scalar>, Row>(
  name: string,
  build: (values: Record<keyof Values, SQL>) => SQL,
): (db: Database, values: Values) => Promise<Row[]> {
  const placeholders = new Proxy({} as Record<keyof Values, SQL>, {
    get: (_target, key: string) => sql`${sql.placeholder(key)}`,
  });
  const query = new PgDialect({ casing: "snake_case" }).sqlToQuery(build(placeholders));
  return async (db, values) =>
    rowsIn(await db._.session.prepareQuery(query, undefined, name, false).execute(values));
}

/** The row of a statement that always gives one, such as an insert. */
export function only<Row>(rows: Row[]): Row {
  const [row] = rows;
  if (row === undefined) throw new Error("The statement gave no row");
  return row;
}

export function idsOf<Id>(rows: readonly { id: Id }[]): Id[] {
  return rows.map(({ id }) => id);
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

/** For a filter that is true, false or not given. */
export function isIf(wanted: boolean | undefined, condition: SQL): SQL | undefined {
  if (wanted === undefined) return undefined;
  return wanted ? condition : not(condition);
}

/** For a list's search box. Without text there is no condition. */
export function anyHolds(columns: (Column | SQL)[], text: string | undefined): SQL | undefined {
  return text ? or(...columns.map((column) => ilike(column, containing(text)))) : undefined;
}
