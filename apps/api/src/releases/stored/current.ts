import { ruleForDevices } from "@ambit/policy/release";
import {
  COMPILING_CAPABILITY,
  type DeviceRelease,
  type GuardPolicy,
  type Platform,
  type Proof,
} from "@ambit/schema";
import { and, eq, getTableColumns, inArray, isNotNull, type SQL } from "drizzle-orm";
import { devices } from "../../fleet/devices/tables.ts";
import type { Database } from "../../platform/database/database.ts";
import { ApiError, found } from "../../platform/errors.ts";
import { readGroupNames } from "../../policy/groups/queries.ts";
import { groups } from "../../policy/groups/tables.ts";
import { readFiles } from "./builds.ts";
import { heldPolicy, isPublished, readArrivals } from "./held.ts";
import { policyText, type ScopedPolicy } from "./policies.ts";
import { releaseGroups, releases } from "./tables.ts";
import { Texts } from "./texts.ts";

type GroupRelease = typeof releaseGroups.$inferSelect;

export interface CurrentRelease extends GroupRelease {
  createdAt: Date;
}

/** Joins a group to the release that it has now. */
export const isCurrentRelease = and(
  eq(releaseGroups.groupName, groups.name),
  eq(releaseGroups.number, groups.releaseNumber),
);

/** By group name. Groups with no release are absent. */
export async function readCurrentReleases(db: Database, where?: SQL): Promise<Map<string, CurrentRelease>> {
  const rows = await db
    .select({ ...getTableColumns(releaseGroups), createdAt: releases.createdAt })
    .from(groups)
    .innerJoin(releaseGroups, isCurrentRelease)
    .innerJoin(releases, eq(releases.number, releaseGroups.number))
    .where(where)
    .orderBy(groups.name);
  return new Map(rows.map((row) => [row.groupName, row]));
}

export function provesRelease(
  proof: Proof,
  { number, groupName }: Pick<GroupRelease, "number" | "groupName">,
): boolean {
  return proof.release === number && (proof.group ?? groupName) === groupName;
}

/** Undefined before the group's first release, and a 404 for a group that does not exist. */
export async function findCurrentRelease(db: Database, group: string): Promise<GroupRelease | undefined> {
  const rows = await db
    .select({ release: releaseGroups })
    .from(groups)
    .leftJoin(releaseGroups, isCurrentRelease)
    .where(eq(groups.name, group));
  return found(rows, "group").release ?? undefined;
}

export async function readUnpublishedGroups(db: Database): Promise<string[]> {
  const current = await readCurrentReleases(db);
  return [...(await readGroupNames(db))].filter((name) => !isPublished(current.get(name)));
}

/** Whether some device still holds a policy that it came with. */
export async function isAnyPolicyKept(db: Database): Promise<boolean> {
  const unpublished = await readUnpublishedGroups(db);
  return (
    (await db.$count(devices, and(inArray(devices.groupName, unpublished), isNotNull(devices.keptPolicy)))) >
    0
  );
}

export function notReleased(group: string): ApiError {
  return new ApiError(404, "no-release", `The group ${group} has no release yet. Publish one to it first.`);
}

/** For shipping by MDM, where every device of the group gets the same files. */
export async function requireCurrentRelease(db: Database, group: string): Promise<GroupRelease> {
  const release = await findCurrentRelease(db, group);
  if (!release) throw notReleased(group);
  if (isPublished(release)) return release;
  const texts = new Texts(db);
  const released = await texts.readPolicy(release.build.policy);
  for (const { kept } of await readArrivals(db, group)) {
    const held = await heldPolicy(texts, kept, released);
    if (held && policyText(held) === policyText(released)) continue;
    throw new ApiError(
      409,
      "not-published",
      `Some devices in ${group} hold a policy that they came with, and these files would replace it. Publish to the group, then download its files.`,
    );
  }
  return release;
}

export async function currentPolicy(db: Database, group: string): Promise<ScopedPolicy | undefined> {
  const release = await findCurrentRelease(db, group);
  return release && new Texts(db).readRulesAndSettings(release.build);
}

/** From the stored bytes: nothing is compiled again. */
export async function toDeviceRelease(
  texts: Texts,
  { number, groupName, build }: Pick<GroupRelease, "number" | "groupName" | "build">,
  platform: Platform,
): Promise<DeviceRelease> {
  const { mode, delivery, rules, acceptances, hardening, reporterPaths, restrictsPlugins, automaticGuard } =
    await texts.readRulesAndSettings(build);
  const output = build.outputs[platform];
  return {
    format: 1,
    number,
    group: groupName,
    platform,
    mode,
    delivery,
    rules: rules.map(ruleForDevices),
    files: await readFiles(texts, output.files),
    guard: await texts.readJson<GuardPolicy>(output.guard),
    acceptances,
    settings:
      delivery === "reporter"
        ? { hardening, reporterPaths, restrictsPlugins, automaticGuard, capability: COMPILING_CAPABILITY }
        : undefined,
  };
}
