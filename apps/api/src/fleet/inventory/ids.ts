// The ids that the API shows. Links and acceptances hold them, so their formulas must stay.

import type { PlacedLaunch } from "@ambit/launch/identity";
import { launchKey } from "@ambit/launch/identity";
import type { Finding, Skill } from "@ambit/schema";
import { secretCodes } from "@ambit/schema";
import { contentId } from "../../platform/database/content-id.ts";

/** What makes findings on different machines the same finding. */
export type Cause = Pick<Finding, "code" | "severity" | "client" | "subject"> & { serverKey?: string };

export function launchId(launch: PlacedLaunch): string {
  return contentId(launchKey(launch) + (launch.project ?? ""));
}

/** The severity is part of it, so that a finding that gets worse is no longer the one that was accepted. */
export function causeId({ code, severity, serverKey, client, subject }: Cause): string {
  return contentId(JSON.stringify([code, severity, serverKey, client, subject]));
}

export function skillId({ name, digest }: Pick<Skill, "name" | "digest">): string {
  return contentId(JSON.stringify(["skill", name, digest]));
}

/** The place of a finding that is not about a secret, of which an account has one occurrence. */
export const ANY_PLACE = "0".repeat(32);

export function placeId({ code, path, server }: Pick<Finding, "code" | "path" | "server">): string {
  return secretCodes.includes(code) ? contentId(JSON.stringify([path, server])) : ANY_PLACE;
}
