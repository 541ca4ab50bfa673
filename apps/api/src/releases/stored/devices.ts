// What decides a device's verdicts beside its group's release: what it can do, and a policy that it came with.
import type { Abilities } from "@ambit/policy/release";
import { COMPILING_CAPABILITY } from "@ambit/schema";
import { sql } from "drizzle-orm";
import type { KeptPolicy } from "../../fleet/devices/tables.ts";
import type { Database } from "../../platform/database/database.ts";
import { readVersion } from "./builds.ts";
import type { CurrentRelease } from "./current.ts";
import { heldVersion, isPublished } from "./held.ts";
import type { Texts } from "./texts.ts";

/** From the `capability` and `proof_summary` of `devices`. Any reporter that knows of the automatic guard can spell. */
export const abilities = sql<Abilities>`jsonb_strip_nulls(jsonb_build_object(
  'canSpell', capability >= ${COMPILING_CAPABILITY}::int or (proof_summary::jsonb ? 'automaticGuard') is true,
  'automaticGuard', proof_summary::jsonb -> 'automaticGuard'
))`;

/** A condition on `devices`: those whose abilities may be fewer than all. */
export const mayLackAbility = sql`(capability < ${COMPILING_CAPABILITY}::int
  or proof_summary like any(array['%"state":"off"%', '%"state":"partial"%']))`;

export type HeldRelease = Pick<CurrentRelease, "number" | "groupName" | "build">;

/** What a device that came with `kept` is to have, in a group that has `release`. */
export async function heldRelease(
  db: Database,
  texts: Texts,
  kept: KeptPolicy | null,
  release: CurrentRelease | undefined,
): Promise<HeldRelease | undefined> {
  if (!kept || isPublished(release)) return release;
  const version = await heldVersion(db, texts, kept, release && (await readVersion(texts, release.build)));
  const { number, groupName } = release ?? { number: kept.number, groupName: kept.group };
  return version && { number, groupName, build: version.build };
}
