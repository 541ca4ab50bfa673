// Statements on one row. Those that find it by its id answer 404 when there is none, and `what` names it there.

import { eq } from "drizzle-orm";
import type { PgColumn, PgInsertValue, PgTable, PgUpdateSetSource } from "drizzle-orm/pg-core";
import { found } from "../errors.ts";
import { type Database, only } from "./database.ts";

type WithId = PgTable & { id: PgColumn };
type RowOf<Table extends PgTable> = Promise<Table["$inferSelect"]>;

export async function readRow<Table extends WithId>(
  db: Database,
  table: Table,
  id: string,
  what: string,
): RowOf<Table> {
  return found(await db.select().from<PgTable>(table).where(eq(table.id, id)), what);
}

export async function insertRow<Table extends PgTable>(
  db: Database,
  table: Table,
  row: PgInsertValue<Table>,
): RowOf<Table> {
  return only(await db.insert(table).values(row).returning());
}

/** Adds the row, or writes its fields over those of the row that has its `key`. */
export async function upsertRow<Table extends PgTable>(
  db: Database,
  table: Table,
  key: PgColumn,
  row: PgInsertValue<Table> & PgUpdateSetSource<Table>,
): RowOf<Table> {
  return only(await db.insert(table).values(row).onConflictDoUpdate({ target: key, set: row }).returning());
}

export async function updateRow<Table extends WithId>(
  db: Database,
  table: Table,
  id: string,
  what: string,
  change: PgUpdateSetSource<Table>,
): RowOf<Table> {
  return found(await db.update<PgTable>(table).set(change).where(eq(table.id, id)).returning(), what);
}

export async function deleteRow<Table extends WithId>(
  db: Database,
  table: Table,
  id: string,
  what: string,
): RowOf<Table> {
  return found(await db.delete<PgTable>(table).where(eq(table.id, id)).returning(), what);
}
