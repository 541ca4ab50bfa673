// Joins the spellings that a group's release has with those that were just read from the fleet.
import { launchKey } from "@ambit/launch/identity";
import type { Rule, Spelling } from "@ambit/schema";
import { groupBy } from "../../platform/group-by.ts";
import { deniesAmong } from "../stored/policies.ts";

export function placeOf(server: Pick<Spelling, "client" | "name" | "command" | "url">): string {
  return JSON.stringify([server.client, server.name, launchKey(server)]);
}

export function deniedBy(rules: Rule[]): (spelling: Spelling) => boolean {
  const ids = new Set<string | undefined>(deniesAmong(rules).map(({ id }) => id));
  return ({ ruleId }) => ids.has(ruleId);
}

/** `added` replaces the same launches in `kept`. One command can be two projects' servers, so only a deny replaces a deny. */
export function merged(
  kept: Spelling[],
  added: Spelling[],
  isDenied: (spelling: Spelling) => boolean,
): Spelling[] {
  const names = new Set(added.map(({ name }) => name));
  const byPlace = groupBy(added, (each) => placeOf(each) + each.plugin);
  const replaced = kept.flatMap((each) => {
    const fresh = names.has(each.name) && byPlace.get(placeOf(each) + each.plugin);
    return fresh && (!isDenied(each) || fresh.some(isDenied)) ? fresh : each;
  });
  return [...new Set([...replaced, ...added])];
}

/** Without a preview, a launch that is denied by its name stays so, although another server has taken that name since. */
export function stillDeniedByName(
  held: Spelling[],
  added: Spelling[],
  isDenied: (spelling: Spelling) => boolean,
): Spelling[] {
  const places = new Set(held.filter((each) => isDenied(each) && !each.isNameShared).map(placeOf));
  if (places.size === 0) return added;
  return added.map((each) =>
    isDenied(each) && places.has(placeOf(each)) ? { ...each, isNameShared: undefined } : each,
  );
}
