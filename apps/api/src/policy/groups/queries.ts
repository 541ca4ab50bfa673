import type { Delivery } from "@ambit/schema";
import type { Database } from "../../platform/database/database.ts";
import { missing } from "../../platform/errors.ts";
import { groups } from "./tables.ts";

/** In alphabetical order. */
export async function readGroupNames(db: Database): Promise<Set<string>> {
  const rows = await db.select({ name: groups.name }).from(groups).orderBy(groups.name);
  return new Set(rows.map((row) => row.name));
}

/** By group, as the draft has them. */
export async function readDeliveries(db: Database): Promise<Map<string, Delivery>> {
  const rows = await db.select({ name: groups.name, delivery: groups.delivery }).from(groups);
  return new Map(rows.map(({ name, delivery }) => [name, delivery]));
}

/** The named groups, or all of them when none is named. */
export function chooseGroups(all: Iterable<string>, named: string[] | undefined): string[] {
  const known = [...all];
  const unknown = named?.find((name) => !known.includes(name));
  if (unknown) throw missing(`There is no group named ${unknown}. The groups are ${known.join(", ")}.`);
  return known.filter((name) => named?.includes(name) ?? true);
}
