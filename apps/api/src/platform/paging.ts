import type { Page } from "@ambit/schema";
import type { z } from "zod";
import { ApiError } from "./errors.ts";

/** Makes a page from up to `limit + 1` rows; the extra one only shows that there is more. */
export function toPage<Row, Item>(
  rows: Row[],
  limit: number,
  positionOf: (row: Row) => unknown,
  toItem: (row: Row) => Item,
): Page<Item> {
  const last = rows.length > limit ? rows[limit - 1] : undefined;
  return {
    items: rows.slice(0, limit).map(toItem),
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
    throw new ApiError(
      400,
      "invalid",
      "The cursor is not one that this list gave. Start again from the first page.",
      { cause },
    );
  }
}

export async function* everyItem<Item>(
  first: Page<Item>,
  readPage: (cursor: string) => Promise<Page<Item>>,
): AsyncGenerator<Item> {
  let page = first;
  yield* page.items;
  while (page.nextCursor !== null) {
    page = await readPage(page.nextCursor);
    yield* page.items;
  }
}
