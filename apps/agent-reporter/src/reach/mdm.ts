import type { ClientId } from "@ambit/schema";
import { currentPlatform } from "../scan/host.ts";
import type { Places } from "../scan/places.ts";
import type { MdmPolicy } from "./input.ts";
import type { Layer, Layers } from "./settings.ts";

/** Policy from macOS profiles or the Windows registry. Their readers load only where there can be some. */
export async function readMdmPolicies(places: Places): Promise<MdmPolicy[]> {
  const { host, files, platform } = places;
  const hasProfiles = platform === "macos" && files.stat(places.inRoot("Library/Managed Preferences"));
  const hasRegistry = platform === "windows" && currentPlatform() === "windows";
  if (!hasProfiles && !hasRegistry) return [];
  const { mdmDocuments } = await import("./mdm-documents.ts");
  return mdmDocuments(host, files.account.name);
}

/** A client's MDM policy as layers, weakest first. One that cannot be read is added to the doubts in `layers`. */
export function mdmLayers(policies: MdmPolicy[], client: ClientId, layers: Layers): Layer[] {
  const own = policies.filter((policy) => policy.client === client).toReversed();
  const unread = own.find(({ settings }) => !settings);
  if (unread) layers.doubt = `Policy is set in ${unread.label}, which could not be read.`;
  return own.map(({ label, settings = {} }) => ({ path: label, scope: "managed", config: settings }));
}
