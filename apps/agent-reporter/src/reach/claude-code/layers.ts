import { configFolders, managedSettingsFiles } from "../../clients/claude-code/locations.ts";
import { optionalFiles, projectFiles } from "../../clients/shared/sources.ts";
import { within } from "../../scan/places.ts";
import type { ReachInput } from "../input.ts";
import { type Layer, type Layers, readLayers, type Settings } from "../settings.ts";

const PROFILE = "com.anthropic.claudecode.plist";

export function claudeLayers({ places, projects }: ReachInput): Layers {
  const folders = configFolders(places).toReversed();
  const layers = readLayers(places, "claude-code", "json", {
    account: optionalFiles(within(folders, "settings.json")),
    projects: projectFiles(projects, ".claude/settings.json", ".claude/settings.local.json"),
    managed: optionalFiles(
      [...managedSettingsFiles(places), ...within(folders, "remote-settings.json")],
      "managed",
    ),
  });
  // Settings from the organisation's console, cached in the account's folder, displace the managed files.
  const remote = layers.managed.filter(
    ({ path, config }) => path.endsWith("remote-settings.json") && Object.keys(config).length > 0,
  );
  if (remote.length > 0) {
    return remote.some(({ config }) => config.managedSourcesBehavior === "merge")
      ? layers
      : { ...layers, managed: remote };
  }
  const preferences = places.inRoot("Library/Managed Preferences");
  const profiles =
    places.platform === "macos"
      ? within([preferences], PROFILE, `${places.files.account.name}/${PROFILE}`)
      : [];
  if (places.existing(profiles).length > 0)
    layers.doubt = "A configuration profile sets policy, and the scan does not read it.";
  return layers;
}

/** The files whose permission rules count. */
export function ruleLayers(settings: Settings): Layer[] {
  const managedOnly = settings.isManagedOn("allowManagedPermissionRulesOnly");
  return settings.layers.filter(({ scope }) => !managedOnly || scope === "managed");
}
