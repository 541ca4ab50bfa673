import { possibleServers } from "@ambit/launch/certainty";
import type { PlacedLaunch } from "@ambit/launch/identity";
import { rangeSyntaxOf } from "@ambit/launch/versions";
import { keysDeniedWith } from "./other-keys.ts";
import { indexByServer, type ServerRule } from "./server-rule.ts";

/** Case, `.exe`, a folder's last slash, a URL's scheme and a host's other names may make no difference to what answers. */
export function loosely(key: string): string {
  const lower = key.toLowerCase();
  if (!/^(?:url|git|image):/.test(lower))
    return lower.startsWith("local:") ? lower.replace(/(?:\.exe|\/)$/, "") : lower;
  return lower
    .replace(/^url:\w+:/, "url:")
    .replace(/^url:\/\/(?:127\.0\.0\.1|\[::1\])(?=[:/]|$)/, "url://localhost")
    .replace(/^git:(?:www\.)?([^/:]+)[:/]/, "git:$1/")
    .replace(/^image:docker:\/\/(?:docker\.io\/)?(?:library\/)?/, "image:")
    .replace(/^image:(?:registry-1\.docker\.io|registry\.hub\.docker\.com)\/(?:library\/)?/, "image:");
}

/** Finds a deny that covers a launch: one of any server that it might be, unless its version is surely another. */
export function indexServerDenies<Rule extends ServerRule>(
  denies: readonly Rule[],
): (launch: PlacedLaunch) => Rule | undefined {
  if (denies.length === 0) return () => undefined;
  const deniesOf = indexByServer(
    denies.flatMap((rule) => keysDeniedWith(rule.server).map((server) => ({ server, rule }))),
    loosely,
  );
  return (launch) => {
    for (const { key, version } of possibleServers(launch)) {
      // A repository's deny covers each of its subdirectories.
      const repository = /^git:[^#]+(?=#)/.exec(key)?.[0];
      const deny = [...deniesOf(key), ...(repository ? deniesOf(repository) : [])].find(
        ({ rule: { server, versions } }) =>
          versions === undefined ||
          version === undefined ||
          rangeSyntaxOf(server)?.mayInclude(versions, version) !== false,
      );
      if (deny) return deny.rule;
    }
    return undefined;
  };
}
