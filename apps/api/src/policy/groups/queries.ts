import type { GroupSettings } from "@ambit/schema";
import type { Database } from "../../platform/database/database.ts";
import { missing } from "../../platform/errors.ts";
import { groups } from "./tables.ts";

/** In alphabetical order. */
export async function readGroupNames(db: Database): Promise<Set<string>> {
  const rows = await db.select({ name: groups.name }).from(groups).orderBy(groups.name);
  return new Set(rows.map((row) => row.name));
}

export type ModeAndDelivery = Pick<GroupSettings, "mode" | "delivery">;

/** By group, as the draft has it. */
export async function readModesAndDeliveries(db: Database): Promise<Map<string, ModeAndDelivery>> {
  const rows = await db
    .select({ name: groups.name, mode: groups.mode, delivery: groups.delivery })
    .from(groups);
  return new Map(rows.map(({ name, ...settings }) => [name, settings]));
}

/** The named groups, or all of them when none is named. */
export function chooseGroups(all: Iterable<string>, named: string[] | undefined): string[] {
  const known = [...all];
  const unknown = named?.find((name) => !known.includes(name));
  if (unknown) throw missing(`There is no group named ${unknown}. The groups are ${known.join(", ")}.`);
  return known.filter((name) => named?.includes(name) ?? true);
}
