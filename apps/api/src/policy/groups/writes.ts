import { type GroupChange, platforms } from "@ambit/schema";
import { canonicalJson } from "@ambit/text/formats";
import { eq } from "drizzle-orm";
import { conflict, found, invalid } from "../../platform/errors.ts";
import { refuseUnseenChanges } from "../../platform/unseen-changes.ts";
import type { DraftEdit } from "./draft-edit.ts";
import { groups } from "./tables.ts";

const MAX_GROUPS = 200;

/** Clients start this path for every guarded server, so nothing that a user controls may choose it. */
export function refuseBadReporterPaths({ reporterPaths = {} }: GroupChange): void {
  for (const platform of platforms) {
    const path = reporterPaths[platform];
    const isAbsolute = platform === "windows" ? /^[A-Za-z]:[\\/]/ : /^\//;
    if (path === undefined || (isAbsolute.test(path) && !/[$%\p{Cc}]/u.test(path))) continue;
    throw invalid(`reporterPaths.${platform}: write the whole path to ambit, with no variable in it.`);
  }
}

export async function createGroup(
  { tx, audit }: DraftEdit,
  name: string,
  change: GroupChange,
): Promise<void> {
  refuseBadReporterPaths(change);
  const created = await tx
    .insert(groups)
    .values({ ...change, name })
    .onConflictDoNothing()
    .returning();
  if (created.length === 0)
    throw conflict("duplicate-group", `There is a group named ${name} already. Choose another name.`);
  if ((await tx.$count(groups)) > MAX_GROUPS) {
    throw conflict("too-many-groups", `There can be at most ${MAX_GROUPS} groups. Delete one first.`);
  }
  audit("group.created", name, change);
}

export function changedKeys(before: GroupChange, change: GroupChange): (keyof GroupChange)[] {
  const keys = Object.keys(change) as (keyof GroupChange)[];
  return keys.filter((key) => canonicalJson(before[key]) !== canonicalJson(change[key]));
}

export async function changeGroup(
  { tx, audit }: DraftEdit,
  name: string,
  { seen, ...change }: GroupChange & { seen?: GroupChange },
): Promise<void> {
  refuseBadReporterPaths(change);
  const before = found(await tx.select().from(groups).where(eq(groups.name, name)), "group");
  refuseUnseenChanges(`the group ${name}`, before, seen);
  const keys = changedKeys(before, change);
  if (keys.length === 0) return;
  await tx.update(groups).set(change).where(eq(groups.name, name));
  audit(
    "group.changed",
    name,
    Object.fromEntries(keys.map((key) => [key, { before: before[key], after: change[key] }])),
  );
}
