// A deny is known by what it matches and for how long, never by its id: a rule can be deleted and written again.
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

/** Some clients match on names alone, so each name is a target too. */
function targetsOf(deny: RuleInput): string[] {
  const names = [deny.name ?? [], deny.aliases ?? []].flat().map((name) => JSON.stringify({ name }));
  const where = deny.platforms?.length ? deny.platforms : platforms;
  return where.flatMap((platform) => [matcherKey(deny), ...names].map((key) => `${platform} ${key}`));
}

export function endOf({ expiresAt }: Pick<RuleInput, "expiresAt">): number {
  return expiresAt === undefined ? Number.POSITIVE_INFINITY : Date.parse(expiresAt);
}

/** Gives a test of whether one group's `rules` deny all that a given deny does, for at least as long. */
export function coverageOf(rules: readonly RuleInput[]): (deny: RuleInput) => boolean {
  const ends = new Map<string, number>();
  for (const rule of rules.filter(({ action }) => action === "deny"))
    for (const target of targetsOf(rule)) ends.set(target, Math.max(ends.get(target) ?? 0, endOf(rule)));
  return (deny) => targetsOf(deny).every((target) => (ends.get(target) ?? 0) >= endOf(deny));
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
