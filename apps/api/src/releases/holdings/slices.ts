// A preview reads the fleet in slices, each with whole launches, so that its memory does not grow with the fleet.
import { between, type SQL, sql } from "drizzle-orm";
import type { PgColumn } from "drizzle-orm/pg-core";
import { withoutDashes } from "../../platform/database/content-id.ts";
import { type Database, rowsOf } from "../../platform/database/database.ts";
import { isAmong } from "../../platform/database/many-rows.ts";
import { chunksOf } from "../../platform/group-by.ts";

const LAUNCHES_AT_ONCE = 2000;

/** The embedded database answers no device while it reads a slice. A fleet that is too large for it gets larger slices. */
function installationsAtOnce(size: number): number {
  return size > 500_000 ? 12_000 : 3000;
}

/** The launches whose ids are in a range: all of them, or only `ids`. */
export interface Slice {
  first: string;
  last: string;
  ids?: string[];
}

export function isInSlice(launchId: PgColumn, { first, last, ids }: Slice): SQL {
  return ids ? isAmong(launchId, ids) : between(launchId, first, last);
}

/** Between them they cover the launches at stake, or else a fleet with so many installations. */
export async function slicesOf(db: Database, atStake: SQL | undefined, size: number): Promise<Slice[]> {
  if (size === 0) return [];
  if (atStake) {
    const rows = await rowsOf<{ id: string }>(db, sql`${atStake} order by id`);
    const all = rows.map(({ id }) => withoutDashes(id));
    return Array.from(chunksOf(all, LAUNCHES_AT_ONCE), (ids) => ({
      first: ids[0] ?? "",
      last: ids.at(-1) ?? "",
      ids,
    }));
  }
  // Ids are hashes, so equal ranges of them hold about equally many launches.
  const count = Math.ceil(size / installationsAtOnce(size));
  const prefixAt = (index: number): number => Math.floor((index / count) * 16 ** 8);
  const idOf = (prefix: number, rest: string): string =>
    prefix.toString(16).padStart(8, "0").padEnd(32, rest);
  return Array.from({ length: count }, (_, index) => ({
    first: idOf(prefixAt(index), "0"),
    last: idOf(prefixAt(index + 1) - 1, "f"),
  }));
}
