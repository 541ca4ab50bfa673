// Whether a launch runs what an incident is about, and at which version.

import { packagesOf } from "@ambit/findings/advisories";
import { possibleServers } from "@ambit/launch/certainty";
import { identifyServer, type PlacedLaunch } from "@ambit/launch/identity";
import { indexServerDenies } from "@ambit/policy/server-rules";
import type { HistoryItem } from "@ambit/schema";

type Match = Pick<HistoryItem, "matched" | "version" | "certain">;

/** Undefined for a launch that is not affected. */
export type Matcher = (launch: PlacedLaunch, installedVersion: string | undefined) => Match | undefined;

/** Whether a version is surely affected. Undefined when it surely is not. */
type Judge = (key: string, version: string | undefined) => boolean | undefined;

/** Matches every launch that a deny would cover, unless it or the launcher's cache shows a safe version. */
export function createMatcher(keys: string[], judge: Judge): Matcher {
  const denies = keys.map((key) => ({ key, covers: indexServerDenies([{ server: key }]) }));

  function* candidates(
    launch: PlacedLaunch,
    installedVersion: string | undefined,
  ): Generator<{ key: string; version?: string; isGuess?: true }> {
    const identity = identifyServer(launch);
    yield { key: identity.key, version: identity.version ?? installedVersion };
    const [named, possible] = [packagesOf(launch, installedVersion), possibleServers(launch)];
    yield* named;
    // In `npx -p NAME@1.0.0 NAME`, the bare word is no second copy.
    for (const { key, version } of possible)
      if (version !== undefined || !named.some((each) => each.key === key))
        yield { key, version, isGuess: true };
    // A deny also covers other keys, such as that of the program which a package installs.
    for (const { key, covers } of denies)
      if (!possible.some((each) => each.key === key) && covers(launch)) yield { key, isGuess: true };
  }

  return (launch, installedVersion) => {
    let first: Match | undefined;
    for (const { key, version, isGuess } of candidates(launch, installedVersion)) {
      const isSure = keys.includes(key) ? judge(key, version) : undefined;
      if (isSure === undefined) continue;
      const match = { matched: key, version: version ?? null, certain: isSure && !isGuess };
      if (match.certain) return match;
      first ??= match;
    }
    return first;
  };
}
