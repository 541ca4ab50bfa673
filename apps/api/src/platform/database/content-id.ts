import { hash } from "node:crypto";
import { type Column, type SQL, sql } from "drizzle-orm";
import { customType } from "drizzle-orm/pg-core";

const ID_BYTES = 16;

/** An id that follows from what it names, so that no writer has to look one up. */
export function contentId(text: string): string {
  return hash("sha256", text, "buffer").toString("hex", 0, ID_BYTES);
}

/** The same in SQL, for the text in a column. */
export function contentIdIn(column: Column): SQL {
  return sql`left(encode(sha256(convert_to(${column}, 'UTF8')), 'hex'), 32)::uuid`;
}

/** A content id as the API shows it. PostgreSQL takes that form for a `uuid`, and gives it back with dashes. */
export function withoutDashes(uuid: string): string {
  return uuid.replaceAll("-", "");
}

export const contentIdColumn = customType<{ data: string }>({
  dataType: () => "uuid",
  fromDriver: (value) => withoutDashes(value as string),
});
