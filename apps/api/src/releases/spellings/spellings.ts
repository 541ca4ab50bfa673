// Under `mdm` delivery no device spells server rules out, so a release lists the launches that its group has.
import { launchKey } from "@ambit/launch/identity";
import { createRuleFinder, spellOut } from "@ambit/policy/release";
import { matchTheSame, rememberByObject } from "@ambit/policy/rules";
import { isServerRule } from "@ambit/policy/server-rules";
import { type Platform, platforms, type ReleaseKind, type Rule, type Spelling } from "@ambit/schema";
import { canonicalJson } from "@ambit/text/formats";
import { sql } from "drizzle-orm";
import { accounts } from "../../fleet/inventory/tables.ts";
import { type Database, only, rowsOf } from "../../platform/database/database.ts";
import { giveWay, mapPaced } from "../../platform/give-way.ts";
import { groupBy } from "../../platform/group-by.ts";
import { acceptancesFor, deniesAmong, ruleText, type ScopedPolicy } from "../stored/policies.ts";
import { type HeldServer, readServersFor } from "./group-servers.ts";
import { deniedBy, merged, placeOf, stillDeniedByName } from "./merge.ts";

/** In a larger fleet, spelling every rule out again would take most of a preview's time. */
const INSTALLATIONS_FOR_ALL_RULES = 20_000;

type Spellings = NonNullable<ScopedPolicy["spellings"]>;

/** An approval is a publish of one rule. */
export type PlanKind = ReleaseKind | "approval";

interface Occasion {
  kind: PlanKind;
  name: string;
  /** What the group has now. */
  held: ScopedPolicy | undefined;
  /** The denies that an emergency asks for, whether or not the group has them already. */
  urgent: Rule[];
}

function byPlatform(listFor: (platform: Platform) => Spelling[]): Spellings {
  return Object.fromEntries(platforms.map((platform) => [platform, listFor(platform)]));
}

export async function spellingsOf(policy: ScopedPolicy, servers: HeldServer[]): Promise<Spellings> {
  const spellings = byPlatform(() => []);
  for (const [platform, own] of groupBy(servers, (server) => server.platform)) {
    // Finding the rules takes longest, so it is done first, with pauses.
    const findRule = rememberByObject(createRuleFinder(policy.rules, platform, policy.acceptances));
    await mapPaced(own, findRule);
    spellings[platform] = spellOut(policy, platform, own, findRule);
  }
  return spellings;
}

/** The rules that came or went, and both forms of those that changed. */
function changedRules(before: ScopedPolicy | undefined, policy: ScopedPolicy): Rule[] {
  const earlier = before?.rules ?? [];
  const [was, now] = [earlier, policy.rules].map((rules) => new Set(rules.map(ruleText)));
  return [...earlier, ...policy.rules].filter(
    (rule) => was?.has(ruleText(rule)) !== now?.has(ruleText(rule)),
  );
}

/** Undefined where every rule is to be spelt out again. */
async function rulesToRevisit(
  db: Database,
  held: ScopedPolicy | undefined,
  policy: ScopedPolicy,
): Promise<Rule[] | undefined> {
  if (!held?.spellings || held.mode !== policy.mode) return undefined;
  if (canonicalJson([held.acceptances]) !== canonicalJson([policy.acceptances])) return undefined;
  const changed = changedRules(held, policy);
  const { size } = only(
    await rowsOf<{ size: number }>(
      db,
      sql`select coalesce(sum(installation_count), 0) as size from (
        select installation_count from ${accounts} where counted_in is not null and installation_count > 0 limit ${INSTALLATIONS_FOR_ALL_RULES + 1}
      ) as enough`,
    ),
  );
  return changed.length > 0 && size > INSTALLATIONS_FOR_ALL_RULES ? changed : undefined;
}

async function respelt(
  db: Database,
  name: string,
  held: ScopedPolicy | undefined,
  policy: ScopedPolicy,
): Promise<Spellings | undefined> {
  const serverRules = policy.rules.filter(isServerRule);
  if (serverRules.length === 0 && !policy.restrictsPlugins) return undefined;
  const changed = await rulesToRevisit(db, held, policy);
  // A change to an exact rule can give a launch to a server rule, or take one from it.
  const rules = serverRules.length > 0 ? (changed ?? serverRules) : [];
  const servers = await readServersFor(db, name, policy, rules, held?.rules);
  const spelt = await spellingsOf(policy, servers);
  const isDenied = deniedBy(policy.rules);
  // A preview does not count what is switched off.
  const uncounted = new Set(servers.filter(({ installations }) => installations === 0).map(placeOf));
  const fresh = byPlatform((platform) => {
    const unseen =
      uncounted.size === 0
        ? []
        : (held?.spellings?.[platform] ?? []).filter(
            (each) => isDenied(each) && uncounted.has(placeOf(each)),
          );
    return stillDeniedByName(unseen, spelt[platform] ?? [], isDenied);
  });
  if (!changed) return fresh;
  const ids = new Set(changed.map(({ id }) => id));
  return byPlatform((platform) => {
    const read = servers.filter((server) => server.platform === platform);
    const names = new Set(read.map((server) => server.name));
    const places = new Set(read.map(placeOf));
    const kept = (held?.spellings?.[platform] ?? []).filter(
      (each) =>
        !ids.has(each.ruleId ?? "") &&
        (isDenied(each) || !names.has(each.name) || !places.has(placeOf(each))),
    );
    return merged(kept, fresh[platform] ?? [], isDenied);
  });
}

/** For a release that nobody previews: of `before`'s spellings, it changes only what the changed rules decide or decided. */
export async function withChangesSpeltOut(
  db: Database,
  name: string,
  before: ScopedPolicy,
  policy: ScopedPolicy,
): Promise<ScopedPolicy> {
  if (policy.delivery === "reporter" || !before.spellings) return policy;
  const standing = new Set(policy.acceptances?.map((each) => canonicalJson(each)));
  const withdrawn = before.acceptances?.filter((each) => !standing.has(canonicalJson(each))) ?? [];
  const changed = [
    ...changedRules(before, policy),
    ...policy.rules.filter((rule) => acceptancesFor([rule], withdrawn)),
  ];
  if (changed.length === 0) return policy;
  const ids = new Set<string | undefined>(changed.map(({ id }) => id));
  const isDenied = deniedBy([...before.rules, ...policy.rules]);
  const servers = await readServersFor(db, name, { rules: policy.rules }, changed);
  const spellings = byPlatform(() => []);
  for (const platform of platforms) {
    await giveWay();
    const findChanged = createRuleFinder(changed, platform, policy.acceptances);
    const read = servers.filter((server) => server.platform === platform);
    const concerned = read.filter((server) => (findChanged(server)?.kind ?? "uncovered") !== "uncovered");
    const launches = new Set(concerned.map(launchKey));
    // The others show which names are shared. They go last, since monitor mode keeps only a name's first launch.
    const added = spellOut(policy, platform, [...new Set([...concerned, ...read])]).filter(
      (each) => ids.has(each.ruleId) || launches.has(launchKey(each)),
    );
    const held = before.spellings[platform] ?? [];
    const kept = held.filter(({ ruleId }) => !ids.has(ruleId));
    spellings[platform] = merged(kept, stillDeniedByName(held, added, isDenied), isDenied);
  }
  return { ...policy, spellings };
}

/** For a release that must only tighten or restore: it gains the launches of its denies, and no others. */
async function withDeniedLaunches(
  db: Database,
  { kind, name, held, urgent }: Occasion,
  policy: ScopedPolicy,
): Promise<Spellings | undefined> {
  const denies = deniesAmong(policy.rules).filter(isServerRule);
  if (denies.length === 0) return policy.spellings;
  const isDenied = deniedBy(denies);
  // An emergency does not wait for the launches of denies that it does not name.
  const named = held?.spellings
    ? denies.filter((deny) => urgent.some((each) => matchTheSame(each, deny)))
    : [];
  const servers = await readServersFor(db, name, { rules: policy.rules }, named.length > 0 ? named : denies);
  const fresh = await spellingsOf(policy, servers);
  return byPlatform((platform) => {
    const kept = policy.spellings?.[platform] ?? [];
    const added = (fresh[platform] ?? []).filter(isDenied);
    return merged(kept, kind === "rollback" ? added : stillDeniedByName(kept, added, isDenied), isDenied);
  });
}

/** The policy as it is released to this group. */
export async function withGroupsLaunches(
  db: Database,
  occasion: Occasion,
  asked: ScopedPolicy,
): Promise<ScopedPolicy> {
  const { kind, name, held } = occasion;
  const isPreviewedWhole = kind === "publish" || kind === "promote";
  const policy = isPreviewedWhole
    ? { ...asked, restrictsPlugins: asked.mode !== "monitor" || undefined }
    : asked;
  if (policy.delivery === "reporter") return { ...policy, spellings: undefined };
  if (isPreviewedWhole) return { ...policy, spellings: await respelt(db, name, held, policy) };
  // There is nothing to keep before a group's first server rule, or in a policy that was released to reporters.
  if (!policy.spellings && (kind === "approval" || kind === "rollback"))
    return { ...policy, spellings: await respelt(db, name, undefined, policy) };
  if (held && !policy.interim && (kind === "approval" || kind === "expiry"))
    return withChangesSpeltOut(db, name, held, policy);
  return { ...policy, spellings: await withDeniedLaunches(db, occasion, policy) };
}
