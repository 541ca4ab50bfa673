// A deny is known by what it matches and for how long, never by its id: a rule can be deleted and written again.
import { rangeOf, rangeSyntaxOf } from "@ambit/launch/versions";
import { platforms, type Rule, type RuleInput } from "@ambit/schema";
import { definitionOf } from "./definition.ts";
import { launchOf } from "./matching.ts";
import { indexDenies } from "./plan.ts";

/** What a deny matches, as one text. */
function matcherKey({ server, versions, serverCommand, serverUrl }: RuleInput): string {
  return JSON.stringify({ server, versions, serverCommand, serverUrl });
}

/** Whether two rules match the same launches, whatever their scope and names. */
export function matchTheSame(first: RuleInput, second: RuleInput): boolean {
  return matcherKey(first) === matcherKey(second);
}

/** Some clients match on names alone, so each name is a target too. A server's versions are compared apart. */
function targetsOf(deny: RuleInput): { key: string; versions?: string }[] {
  const names = [deny.name ?? [], deny.aliases ?? []].flat();
  const matcher = matcherKey({ ...deny, versions: undefined });
  return (deny.platforms?.length ? deny.platforms : platforms).flatMap((platform) => [
    { key: `${platform} ${matcher}`, versions: deny.versions },
    ...names.map((name) => ({ key: `${platform} name ${name}` })),
  ]);
}

export function endOf({ expiresAt }: Pick<RuleInput, "expiresAt">): number {
  return expiresAt === undefined ? Number.POSITIVE_INFINITY : Date.parse(expiresAt);
}

/** Gives a test of whether one group's `rules` deny all that a given deny does, for at least as long. */
export function coverageOf(rules: readonly RuleInput[]): (deny: RuleInput) => boolean {
  const byTarget = new Map<string, { end: number; versions?: string }[]>();
  for (const rule of rules.filter(({ action }) => action === "deny"))
    for (const { key, versions } of targetsOf(rule))
      byTarget.set(key, [...(byTarget.get(key) ?? []), { end: endOf(rule), versions }]);

  return (deny) =>
    targetsOf(deny).every(({ key, versions }) => {
      const ranges = (byTarget.get(key) ?? [])
        .filter(({ end }) => end >= endOf(deny))
        .map((each) => each.versions);
      if (ranges.length === 0) return false;
      if (ranges.includes(undefined) || ranges.includes(versions)) return true;
      return (
        versions !== undefined &&
        rangeSyntaxOf(deny.server ?? "")?.contains(rangeOf(ranges as string[]), versions)
      );
    });
}

/** Only ever tightens: a rule with the same id gives way only to a deny that covers it. */
export function withDenies(rules: readonly Rule[], denies: readonly Rule[]): Rule[] {
  const byId = new Map(rules.map((rule) => [rule.id, rule]));
  function add(deny: Rule): void {
    const rival = byId.get(deny.id);
    if (rival && coverageOf([rival])(deny)) return;
    if (!rival || (rival.action === "deny" && coverageOf([deny])(rival))) byId.set(deny.id, deny);
    else add({ ...deny, id: `${deny.id}+` });
  }
  for (const deny of denies) add(deny);
  return [...byId.values()];
}

/** An absent or empty list means everywhere. */
function overlap(first: string[] = [], second: string[] = []): boolean {
  return first.length === 0 || second.length === 0 || first.some((item) => second.includes(item));
}

/** Whether both rules apply to some group on some platform. */
export function applyTogether(one: RuleInput, other: RuleInput): boolean {
  return overlap(one.groups, other.groups) && overlap(one.platforms, other.platforms);
}

/** Gives a function that finds the denies that block what an allow approves, somewhere that it applies. */
export function createOverrulingFinder<Item extends RuleInput>(
  rules: readonly Item[],
): (allow: RuleInput) => Item[] {
  const denies = rules.filter(({ action }) => action === "deny");
  const findDeny = indexDenies(denies);
  const subjectOf = (rule: RuleInput): string => rule.server ?? matcherKey(rule);
  const deniedSubjects = new Set(denies.map(subjectOf));
  return (allow) => {
    const launch = definitionOf(allow) ?? launchOf(allow);
    if (!deniedSubjects.has(subjectOf(allow)) && !findDeny(launch)) return [];
    return denies.filter(
      (deny) =>
        applyTogether(deny, allow) &&
        (matchTheSame(deny, allow) ||
          (deny.server !== undefined && deny.server === allow.server && deny.versions === undefined) ||
          indexDenies([deny])(launch) !== undefined),
    );
  };
}
