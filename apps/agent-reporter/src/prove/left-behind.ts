import { basename } from "node:path";
import { settingsDigest, textDigest } from "@ambit/policy/signing";
import type { DeviceRelease } from "@ambit/schema";
import type { Claims } from "../deliver/ownership.ts";
import { readSystemFile } from "../deliver/system-file.ts";
import { parseSettings } from "./documents.ts";

/**
 * The files that the reporter left for an MDM to replace count as an earlier release's, while nobody has edited them.
 * No proof has seen them if the automatic guard was taken out of them at the handover.
 */
export function withFilesLeftBehind(release: DeviceRelease, claims: Claims): DeviceRelease {
  if (release.delivery !== "mdm") return release;
  const earlier = { ...release.earlier };
  for (const [path, { client, digests }] of Object.entries(claims)) {
    const bytes = readSystemFile(path)?.bytes;
    if (!bytes || !digests.includes(textDigest(bytes))) continue;
    const settings = parseSettings(client, basename(path), bytes.toString());
    earlier[client] = [...(earlier[client] ?? []), settingsDigest(settings)];
  }
  return { ...release, earlier };
}
