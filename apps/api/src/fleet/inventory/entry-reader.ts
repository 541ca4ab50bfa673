import { sql } from "drizzle-orm";
import type { Database } from "../../platform/database/database.ts";
import { isAmong } from "../../platform/database/many-rows.ts";
import { type Entry, entries } from "./tables.ts";

/** Takes ids as raw SQL gives them. The answer also holds the entries of earlier calls. */
export type EntryReader = (ids: string[]) => Promise<Map<string, Entry>>;

/** A fleet has few entries and very many installations of each, so each is read once and not with every row. */
export function createEntryReader(db: Database): EntryReader {
  const known = new Map<string, Entry>();
  return async (ids) => {
    const unknown = [...new Set(ids.filter((id) => !known.has(id)))];
    if (unknown.length === 0) return known;
    const rows = await db
      .select({ id: sql<string>`id::text`, entry: entries.entry })
      .from(entries)
      .where(isAmong(entries.id, unknown));
    for (const { id, entry } of rows) known.set(id, entry);
    return known;
  };
}
