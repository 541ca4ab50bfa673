// Until a group is first published to, each of its devices keeps the policy that it came with. Emergency denies and
// expiries still reach them, as an `Interim` that is laid over each of those policies.

import { EMPTY_POLICY } from "@ambit/policy/release";
import { withDenies } from "@ambit/policy/rules";
import { platforms } from "@ambit/schema";
import { and, count, desc, eq, type SQL } from "drizzle-orm";
import { isEnrolled } from "../../fleet/devices/status.ts";
import { devices, type KeptPolicy } from "../../fleet/devices/tables.ts";
import type { Database } from "../../platform/database/database.ts";
import { buildVersion, type Version } from "./builds.ts";
import { passedOn, withoutExpired } from "./expiry.ts";
import { type Interim, oldestFirst, type ScopedPolicy } from "./policies.ts";
import { type Build, releaseGroups } from "./tables.ts";
import type { Texts } from "./texts.ts";

/** Devices of one group that came with the same policy, or with none. */
export interface Arrivals {
  kept: KeptPolicy | null;
  devices: number;
}

export function isPublished(release: { build: Build } | undefined): boolean {
  return release !== undefined && !release.build.isInterim;
}

/** The most devices first. */
export function readArrivals(db: Database, group: string, among: SQL = isEnrolled): Promise<Arrivals[]> {
  return db
    .select({ kept: devices.keptPolicy, devices: count() })
    .from(devices)
    .where(and(eq(devices.groupName, group), among))
    .groupBy(devices.keptPolicy)
    .orderBy(desc(count()), devices.keptPolicy);
}

function withBoth(kept: Interim["spellings"], added: Interim["spellings"]): Interim["spellings"] {
  if (!kept || !added) return kept ?? added;
  return Object.fromEntries(
    platforms.map((platform) => [platform, [...(kept[platform] ?? []), ...(added[platform] ?? [])]]),
  );
}

export function withInterim(kept: ScopedPolicy | undefined, interim: Interim): ScopedPolicy {
  const base = kept ?? { ...EMPTY_POLICY, reporterPaths: interim.reporterPaths };
  const laid: ScopedPolicy = {
    ...base,
    // Files that the reporter installed are replaced only by the reporter.
    delivery: base.delivery === "reporter" ? "reporter" : interim.delivery,
    rules: oldestFirst(withDenies(base.rules, interim.denies)),
    spellings: withBoth(base.spellings, interim.spellings),
    interim,
  };
  return withoutExpired({ ...laid, spellings: passedOn(laid, interim.expiredBy) }, interim.expiredBy);
}

/** What a device that came with `kept` is to have, in a group that has `released`. */
export async function heldPolicy(
  texts: Texts,
  kept: KeptPolicy | null,
  released: ScopedPolicy | undefined,
): Promise<ScopedPolicy | undefined> {
  if (released && !released.interim) return released;
  const brought = kept ? await texts.readPolicy(kept.policy) : undefined;
  return released?.interim ? withInterim(brought, released.interim) : brought;
}

/** With the stored files wherever a release has them. */
export async function heldVersion(
  db: Database,
  texts: Texts,
  kept: KeptPolicy | null,
  released: Version | undefined,
): Promise<Version | undefined> {
  if (isPublished(released)) return released;
  const policy = await heldPolicy(texts, kept, released?.policy);
  if (!policy) return undefined;
  const earlier = kept
    ? await db
        .select({ build: releaseGroups.build })
        .from(releaseGroups)
        .where(and(eq(releaseGroups.groupName, kept.group), eq(releaseGroups.number, kept.number)))
    : [];
  const builds = [...earlier, ...(released ? [released] : [])].map(({ build }) => build);
  return buildVersion(texts, policy, new Map(builds.map((build) => [build.policy, build])));
}
