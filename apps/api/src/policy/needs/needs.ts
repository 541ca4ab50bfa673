import type { Needs } from "@ambit/schema";
import { inArray, notLike } from "drizzle-orm";
import { contentId } from "../../platform/database/content-id.ts";
import type { Database } from "../../platform/database/database.ts";
import { upsertRow } from "../../platform/database/one-row.ts";
import { needs } from "./tables.ts";

const SKILL_PREFIX = "skill:";

/** By name alone, so that a new version of a skill is held against the same needs. */
export function skillKey(name: string): string {
  return SKILL_PREFIX + name;
}

/** By server key. Only what a person recorded, and no guesses. */
export async function readServerNeeds(db: Database): Promise<Record<string, Needs>> {
  const rows = await db
    .select()
    .from(needs)
    .where(notLike(needs.key, `${SKILL_PREFIX}%`))
    .orderBy(needs.key);
  return Object.fromEntries(rows.map((row) => [row.key, row.needs]));
}

export async function readNeeds(db: Database, keys: string[]): Promise<Map<string, Needs>> {
  const rows = await db
    .select()
    .from(needs)
    .where(inArray(needs.id, keys.map(contentId)));
  return new Map(rows.map((row) => [row.key, row.needs]));
}

export async function saveNeeds(transaction: Database, key: string, value: Needs): Promise<void> {
  await upsertRow(transaction, needs, needs.id, { id: contentId(key), key, needs: value });
}
