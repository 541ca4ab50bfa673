// Statements on any number of rows. Each sends them as one parameter, since PostgreSQL takes only so many.

import type { SQL } from "drizzle-orm";
import { and, getTableColumns, sql } from "drizzle-orm";
import { toSnakeCase } from "drizzle-orm/casing";
import type { PgColumn, PgTable } from "drizzle-orm/pg-core";
import type { Database } from "./database.ts";
import { rowsOf } from "./database.ts";

type Field<Table extends PgTable> = PgTable extends Table ? string : keyof Table["$inferInsert"] & string;

/** A column is one of these values. Unlike `inArray`, it takes a list of any length. */
export function isAmong(column: PgColumn, values: readonly (string | number)[]): SQL {
  return sql`${column} = any(${sql.param(values)}::${sql.raw(column.getSQLType())}[])`;
}

/** The distinct values that a column has in the rows that meet a condition. An array gives its items, and null nothing. */
export async function valuesOf<Column extends PgColumn>(
  db: Database,
  column: Column,
  where?: SQL,
): Promise<FlatArray<Column["_"]["data"], 1>[]> {
  const rows = await db
    .selectDistinct({ value: column as PgColumn })
    .from(column.table)
    .where(where);
  return rows.flatMap(({ value }) => value ?? []) as FlatArray<Column["_"]["data"], 1>[];
}

export function columnList(fields: readonly string[]): SQL {
  return sql.raw(fields.map((field) => `"${toSnakeCase(field)}"`).join(", "));
}

/** A query that gives these fields of the rows, with the types of the table's columns. */
export function selectGiven<Table extends PgTable>(
  table: Table,
  fields: readonly Field<Table>[],
  rows: readonly Partial<Table["$inferInsert"]>[],
): SQL {
  const columns = getTableColumns(table);
  const typed = fields.map((field) => `"${field}" ${columns[field]?.getSQLType()}`).join(", ");
  return sql`select * from json_to_recordset(${JSON.stringify(rows)}::text::json) as given(${sql.raw(typed)})`;
}

/** Adds the rows whose `id` the table lacks. In the order of their ids, so that two writers cannot deadlock. */
export async function insertMissing<Table extends PgTable>(
  transaction: Database,
  table: Table,
  rows: readonly (Table["$inferInsert"] & { id: string })[],
): Promise<void> {
  const distinct = [...new Map(rows.map((row) => [row.id, row])).values()];
  if (distinct.length === 0) return;
  const fields = Object.keys(distinct[0] as object) as Field<Table>[];
  await transaction.execute(sql`
    insert into ${table} (${columnList(fields)}) ${selectGiven(table, fields, distinct)}
    where (select 1 from ${table} where id = given.id) is null order by id on conflict do nothing`);
}

interface Replacement {
  /** The rows that are to be replaced. */
  scope: SQL | undefined;
  /** The fields that tell one row from another. None may be null. */
  fields: readonly string[];
  /** A query for those fields of the rows that are to take their place. */
  wanted: SQL;
  /** For a table with `first_seen_at` and `ended_at`: when the change was seen. Its rows are ended, and not deleted. */
  seenAt?: SQL;
}

/** Writes only the difference, and gives the rows that came or went. */
export function replaceRows<Row>(
  transaction: Database,
  table: PgTable,
  { scope, fields, wanted, seenAt }: Replacement,
): Promise<Row[]> {
  const columns = columnList(fields);
  const returned = sql.raw(fields.map((field) => `"${toSnakeCase(field)}" as "${field}"`).join(", "));
  const isHeld = and(scope, seenAt && sql`ended_at is null`);
  const remove = seenAt ? sql`update ${table} set ended_at = ${seenAt}` : sql`delete from ${table}`;
  const [timeColumn, time] = seenAt ? [sql`, first_seen_at`, sql`, ${seenAt}`] : [];
  return rowsOf(
    transaction,
    sql`
      with wanted (${columns}) as (${wanted}),
      held as (select ${columns} from ${table} where ${isHeld}),
      gone as (
        ${remove} where ${isHeld} and (${columns}) in (select * from held except select * from wanted) returning ${returned}
      ), added as (
        insert into ${table} (${columns}${timeColumn})
        select *${time} from (select * from wanted except select * from held) as fresh returning ${returned}
      )
      select * from gone union all select * from added`,
  );
}
