// Under `mdm` delivery no device spells server rules out, so a release lists the launches that its group has.
import { launchKey } from "@ambit/launch/identity";
import { spellOut } from "@ambit/policy/release";
import { matchTheSame } from "@ambit/policy/rules";
import { isServerRule } from "@ambit/policy/server-rules";
import { type Platform, platforms, type ReleaseKind, type Rule, type Spelling } from "@ambit/schema";
import { canonicalJson } from "@ambit/text/formats";
import { sql } from "drizzle-orm";
import { accounts } from "../../fleet/inventory/tables.ts";
import { type Database, only, rowsOf } from "../../platform/database/database.ts";
import { giveWay } from "../../platform/give-way.ts";
import { groupBy } from "../../platform/group-by.ts";
import { deniesAmong, ruleText, type ScopedPolicy } from "../stored/policies.ts";
import { type HeldServer, readServersFor } from "./group-servers.ts";

/** In a larger fleet, spelling every rule out again would take most of a preview's time. */
const INSTALLATIONS_FOR_ALL_RULES = 20_000;

type Spellings = NonNullable<ScopedPolicy["spellings"]>;

interface Occasion {
  kind: ReleaseKind;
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
    await giveWay();
    spellings[platform] = spellOut(policy, platform, own);
  }
  return spellings;
}

/** The rules that came, went or changed. Undefined where every rule is to be spelt out again. */
async function rulesToRevisit(
  db: Database,
  held: ScopedPolicy | undefined,
  policy: ScopedPolicy,
): Promise<Rule[] | undefined> {
  if (!held?.spellings || held.mode !== policy.mode) return undefined;
  if (canonicalJson([held.acceptances]) !== canonicalJson([policy.acceptances])) return undefined;
  const [was, now] = [held, policy].map(({ rules }) => new Set(rules.map(ruleText)));
  const changed = [...held.rules, ...policy.rules].filter(
    (rule) => was?.has(ruleText(rule)) !== now?.has(ruleText(rule)),
  );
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
  occasion: Occasion,
  policy: ScopedPolicy,
): Promise<Spellings | undefined> {
  const serverRules = policy.rules.filter(isServerRule);
  if (serverRules.length === 0 && !policy.restrictsPlugins) return undefined;
  const changed = await rulesToRevisit(db, occasion.held, policy);
  // A change to an exact rule can give a launch to a server rule, or take one from it.
  const servers = await readServersFor(
    db,
    occasion.name,
    policy,
    serverRules.length > 0 ? (changed ?? serverRules) : [],
  );
  const fresh = await spellingsOf(policy, servers);
  if (!changed) return fresh;
  const ids = new Set(changed.map(({ id }) => id));
  const [names, places] = [new Set(servers.map(({ name }) => name)), new Set(servers.map(placeOf))];
  function isKept(spelling: Spelling, platform: Platform): boolean {
    const wasRead = names.has(spelling.name) && places.has(placeOf({ ...spelling, platform }));
    return !wasRead && !ids.has(spelling.ruleId ?? "");
  }
  return byPlatform((platform) => [
    ...(occasion.held?.spellings?.[platform] ?? []).filter((each) => isKept(each, platform)),
    ...(fresh[platform] ?? []),
  ]);
}

function placeOf(server: Pick<HeldServer, "platform" | "client" | "name" | "command" | "url">): string {
  return JSON.stringify([server.platform, server.client, server.name, launchKey(server)]);
}

/** For a release that must only tighten or restore: it gains the launches of its denies, and no others. */
async function withDeniedLaunches(
  db: Database,
  { name, held, urgent }: Occasion,
  policy: ScopedPolicy,
): Promise<Spellings | undefined> {
  const denies = deniesAmong(policy.rules).filter(isServerRule);
  if (denies.length === 0) return policy.spellings;
  const ids = new Set<string | undefined>(denies.map(({ id }) => id));
  // An emergency does not wait for the launches of denies that it does not name.
  const named = held?.spellings
    ? denies.filter((deny) => urgent.some((each) => matchTheSame(each, deny)))
    : [];
  const servers = await readServersFor(db, name, { rules: policy.rules }, named.length > 0 ? named : denies);
  const fresh = await spellingsOf(policy, servers);
  return byPlatform((platform) => {
    const all = [
      ...(policy.spellings?.[platform] ?? []),
      ...(fresh[platform] ?? []).filter(({ ruleId }) => ids.has(ruleId)),
    ];
    return [...new Map(all.map((each) => [placeOf({ ...each, platform }) + each.plugin, each])).values()];
  });
}

/** The policy as it is released to this group. */
export async function withGroupsLaunches(
  db: Database,
  occasion: Occasion,
  asked: ScopedPolicy,
): Promise<ScopedPolicy> {
  const { kind } = occasion;
  const isPreviewedWhole = kind === "publish" || kind === "promote";
  const policy = isPreviewedWhole
    ? { ...asked, restrictsPlugins: asked.mode !== "monitor" || undefined }
    : asked;
  if (policy.delivery === "reporter") return { ...policy, spellings: undefined };
  if (kind === "expiry") return policy;
  return {
    ...policy,
    spellings: await (isPreviewedWhole
      ? respelt(db, occasion, policy)
      : withDeniedLaunches(db, occasion, policy)),
  };
}
