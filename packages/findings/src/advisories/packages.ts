import { possibleServers } from "@ambit/launch/certainty";
import { fetchedBy, identifyServer, type PlacedLaunch, splitKey } from "@ambit/launch/identity";

export interface NamedPackage {
  /** Such as `npm:mcp-remote`. */
  key: string;
  version?: string;
}

/** `NAME@VERSION` can be either registry's, so something else in the command must say which. */
const REGISTRY_SIGNS = new Map([
  ["npm", /np[xm]|pnx|yarn|bun/i],
  ["pypi", /uv|pip|==/i],
]);

function signOf({ key }: NamedPackage): RegExp | undefined {
  return REGISTRY_SIGNS.get(splitKey(key).kind ?? "");
}

/** Of all that a deny would cover, those that are no guess: a launcher is asked for them, or they have a version. */
function otherPackages(launch: PlacedLaunch, own: NamedPackage): NamedPackage[] {
  const { command = [] } = launch;
  const possible = possibleServers(launch).filter(
    (each) => signOf(each) && (each.key !== own.key || each.version !== own.version),
  );
  if (possible.length === 0) return [];
  const [fetched, line] = [fetchedBy(command), command.join(" ")];
  const sure = possible.filter((each) => {
    const { kind, name } = splitKey(each.key);
    const asked = fetched.filter((source) => source.name === name && source.version === each.version);
    const kinds = asked.map((source) => source.kind).filter((other) => REGISTRY_SIGNS.has(other));
    if (kinds.length > 0) return kinds.some((other) => other === kind);
    return each.version !== undefined && signOf(each)?.test(line);
  });
  return [...new Map(sure.map((each) => [`${each.key} ${each.version}`, each])).values()];
}

/**
 * The npm and PyPI packages that a launch surely names. The server's own, or that of the bridge to it, is the first,
 * and the only one that `installedVersion` is of.
 */
export function packagesOf(launch: PlacedLaunch, installedVersion?: string): NamedPackage[] {
  const identity = identifyServer(launch);
  const own = identity.bridge ?? identity;
  const { key, version = installedVersion } = own;
  return [...(signOf(own) ? [{ key, version }] : []), ...otherPackages(launch, own)];
}
