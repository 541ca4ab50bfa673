import type { Page } from "@ambit/schema";
import { and, asc, desc, type SQL, sql } from "drizzle-orm";
import type { PgColumn } from "drizzle-orm/pg-core";
import { z } from "zod";
import { invalid } from "./errors.ts";
import { type DatesAsText, datesAsText } from "./time.ts";

export interface PageQuery {
  cursor?: string;
  limit: number;
}

/** Makes a page from up to `limit + 1` rows; the extra one only shows that there is more. */
export function toPage<Row>(rows: Row[], limit: number, positionOf: (row: Row) => unknown): Page<Row> {
  const last = rows.length > limit ? rows[limit - 1] : undefined;
  return {
    items: rows.slice(0, limit),
    nextCursor:
      last === undefined ? null : Buffer.from(JSON.stringify(positionOf(last))).toString("base64url"),
  };
}

/** The position that `toPage` put in a cursor. */
export function readCursor<Position>(
  cursor: string | undefined,
  schema: z.ZodType<Position>,
): Position | undefined {
  if (!cursor) return undefined;
  try {
    return schema.parse(JSON.parse(Buffer.from(cursor, "base64url").toString()));
  } catch (cause) {
    throw invalid("The cursor is not one that this list gave. Start again from the first page.", cause);
  }
}

export async function* everyItem<Item>(
  first: Page<Item>,
  readNext: (cursor: string) => Promise<Page<Item>>,
): AsyncGenerator<Item> {
  let page = first;
  yield* page.items;
  while (page.nextCursor !== null) {
    page = await readNext(page.nextCursor);
    yield* page.items;
  }
}

/** An order in which every column goes the same way, so that one index can serve it. The last column is unique. */
export interface Order {
  columns: PgColumn[];
  descending: boolean;
}

export function ascending(...columns: PgColumn[]): Order {
  return { columns, descending: false };
}

export function descending(...columns: PgColumn[]): Order {
  return { columns, descending: true };
}

interface Keyset {
  /** Keeps the rows that come after the cursor. */
  after: SQL | undefined;
  by: SQL[];
  /** To select: the next cursor is made from it. */
  position: SQL<string[]>;
}

export const storableText = z.string().regex(/^[^\0]*$/);

export function keyset({ columns, descending }: Order, cursor: string | undefined): Keyset {
  const last = readCursor(cursor, z.array(storableText).length(columns.length));
  const values = last?.map(
    (value, index) => sql`${value}::text::${sql.raw(columns[index]?.getSQLType() ?? "")}`,
  );
  return {
    after:
      values &&
      sql`(${sql.join(columns, sql`, `)}) ${sql.raw(descending ? "<" : ">")} (${sql.join(values, sql`, `)})`,
    by: columns.map((column) => (descending ? desc(column) : asc(column))),
    position: sql`json_build_array(${sql.join(
      columns.map((column) => sql`${column}::text`),
      sql`, `,
    )})`,
  };
}

/** A query that has yet to be given its condition, its order and its limit. */
interface Selection<Row> {
  where(condition?: SQL): { orderBy(...by: SQL[]): { limit(most: number): PromiseLike<Row[]> } };
}

/** One page of the rows that meet a condition, with their dates as text. `select` must put `position` among its fields. */
export async function readPage<Row extends { position: string[] }>(
  { cursor, limit }: PageQuery,
  order: Order,
  condition: SQL | undefined,
  select: (position: Keyset["position"]) => Selection<Row>,
): Promise<Page<DatesAsText<Row>>> {
  const { after, by, position } = keyset(order, cursor);
  const rows = await select(position)
    .where(and(condition, after))
    .orderBy(...by)
    .limit(limit + 1);
  const page = toPage(rows, limit, (row) => row.position);
  return { ...page, items: page.items.map(datesAsText) };
}
