// One function for each kind of release, which says what policy each group is to have.

import { DEFAULT_SETTINGS } from "@ambit/policy/release";
import { endOf, withDenies } from "@ambit/policy/rules";
import type { GroupSettings, ReleaseChange, Rule } from "@ambit/schema";
import { and, desc, inArray, lte } from "drizzle-orm";
import type { Database } from "../../platform/database/database.ts";
import { ApiError, notFound } from "../../platform/errors.ts";
import { chooseGroups, readGroupNames } from "../../policy/groups/queries.ts";
import { appliesTo, isExpired } from "../../policy/groups/scope.ts";
import { changedKeys } from "../../policy/groups/writes.ts";
import { byName } from "../../policy/guard/call-policies.ts";
import { refuseBadRules, ruleIdentity, tidyList } from "../../policy/rules/validation.ts";
import { findByIdentity, withId } from "../../policy/rules/writes.ts";
import { withChangesSpeltOut } from "../spellings/spellings.ts";
import { notReleased } from "../stored/current.ts";
import { guardedServerKeys, withoutExpired } from "../stored/expiry.ts";
import { heldPolicy, isPublished, readArrivals, withInterim } from "../stored/held.ts";
import { acceptancesFor, oldestFirst, type ScopedPolicy } from "../stored/policies.ts";
import { releaseGroups } from "../stored/tables.ts";
import { type Draft, draftPolicy, readDraft, readDraftGroups } from "./draft.ts";
import { readEmergencies, readOtherwiseChanged } from "./emergencies.ts";
import { type Plan, planFor, readStanding, type Standing, type Step } from "./plan.ts";

type Change<Kind> = Extract<ReleaseChange, { kind: Kind }>;

/** What a group has before its first release: nothing of its own. */
function nothingReleased({ delivery, reporterPaths }: GroupSettings = DEFAULT_SETTINGS): ScopedPolicy {
  return withInterim(undefined, { delivery, reporterPaths, denies: [], expiredBy: 0 });
}

/** A group's first release takes its delivery from the draft, since there is none to keep. */
function policyToBuildOn({ held }: Standing, groups: Draft["groups"], name: string): ScopedPolicy {
  return held.get(name)?.policy ?? nothingReleased(groups.get(name));
}

/** The rules that were released to the group itself, without those that its devices came with. */
function ownRules(policy: ScopedPolicy): Rule[] {
  return policy.interim?.denies ?? policy.rules;
}

function tightened(policy: ScopedPolicy, added: Rule[]): ScopedPolicy {
  const rules = oldestFirst(withDenies(ownRules(policy), added));
  return policy.interim ? withInterim(undefined, { ...policy.interim, denies: rules }) : { ...policy, rules };
}

export function planPublish(standing: Standing, draft: Draft, groups: string[] | undefined): Promise<Plan> {
  const chosen = chooseGroups(draft.groups.keys(), groups);
  const wanted = [...draft.groups]
    .filter(([name]) => chosen.includes(name))
    .map(([name, settings]) => [name, draftPolicy(draft, name, settings)] as const);
  return planFor("publish", standing, new Map(wanted));
}

/**
 * What the source has that is meant for the target too, and what the target has that was never meant for the source.
 * So a rule for the pilot alone is not widened, and a rule for the target alone is not lost.
 */
function promoted(source: ScopedPolicy, from: string, target: ScopedPolicy, to: string): ScopedPolicy {
  function merge<Item extends { groups?: string[] }>(
    given: Item[],
    own: Item[],
    keyOf: (item: Item) => string,
  ): Item[] {
    const items = [
      ...own.filter((item) => !appliesTo(item, from)),
      ...given.filter((item) => appliesTo(item, to)),
    ];
    return [...new Map(items.map((item) => [keyOf(item), item])).values()];
  }
  const piloted = guardedServerKeys(source.rules);
  function withoutPiloted<Value>(values: Record<string, Value>): Record<string, Value> {
    return Object.fromEntries(Object.entries(values).filter(([key]) => !piloted.has(key)));
  }
  const rules = oldestFirst(merge(source.rules, target.rules, (rule) => rule.id));
  // The source has the later word on its own servers, also where it withdrew an acceptance.
  const replaced = acceptancesFor(source.rules, target.acceptances ?? []) ?? [];
  const acceptances = [
    ...(target.acceptances ?? []).filter((each) => !replaced.includes(each)),
    ...(source.acceptances ?? []),
  ];
  return withoutExpired({
    ...target,
    rules,
    callPolicies: byName(merge(source.callPolicies, target.callPolicies, (policy) => policy.name)),
    needs: { ...withoutPiloted(target.needs), ...source.needs },
    pins: { ...withoutPiloted(target.pins), ...source.pins },
    acceptances: acceptancesFor(rules, acceptances),
  });
}

/** A group that was never published to keeps the settings that most of its devices hold. */
async function promotionTarget(
  standing: Standing,
  groups: Draft["groups"],
  name: string,
): Promise<ScopedPolicy> {
  const own = policyToBuildOn(standing, groups, name);
  if (!own.interim) return own;
  const [most] = await readArrivals(standing.db, name);
  const held = await heldPolicy(standing.texts, most?.kept ?? null, own);
  return { ...(held ?? own), rules: ownRules(own), interim: undefined };
}

function overwrittenDraft({ held }: Standing, groups: Draft["groups"], { name, after }: Step): Step["draft"] {
  const { mode, hardening } = groups.get(name) ?? DEFAULT_SETTINGS;
  const settings = { mode, hardening };
  const release = held.get(name);
  const edited = changedKeys(release && isPublished(release) ? release.policy : DEFAULT_SETTINGS, settings);
  return { settings, unpublished: changedKeys(after.policy, settings).filter((key) => edited.includes(key)) };
}

async function planPromote(db: Database, standing: Standing, change: Change<"promote">): Promise<Plan> {
  const names = await readGroupNames(db);
  chooseGroups(names, [change.from]);
  const source = standing.held.get(change.from);
  if (!source) throw notReleased(change.from);
  const { mode, hardening } = source.policy;
  const groups = await readDraftGroups(db);
  const wanted = new Map<string, ScopedPolicy>();
  for (const name of chooseGroups(names, change.groups).filter((group) => group !== change.from)) {
    const target = await promotionTarget(standing, groups, name);
    wanted.set(name, {
      ...promoted(source.policy, change.from, target, name),
      ...(change.settings && { mode, hardening }),
    });
  }
  const plan = await planFor("promote", standing, wanted, [source.build]);
  if (!change.settings) return plan;
  const steps = plan.steps.map((step) => ({ ...step, draft: overwrittenDraft(standing, groups, step) }));
  return { ...plan, steps, updatesDraftSettings: true };
}

async function planRollback(db: Database, standing: Standing, change: Change<"rollback">): Promise<Plan> {
  const chosen = chooseGroups(await readGroupNames(db), change.groups);
  const held = [...standing.held].filter(([name]) => chosen.includes(name));
  if (held.length === 0) throw new ApiError(409, "nothing-changed", "There is no release to roll back.");
  const to = change.to ?? Math.max(...held.map(([, { number }]) => number)) - 1;
  if (to > standing.head) throw notFound("release");
  const rows = await db
    .selectDistinctOn([releaseGroups.groupName], {
      name: releaseGroups.groupName,
      build: releaseGroups.build,
    })
    .from(releaseGroups)
    .where(and(inArray(releaseGroups.groupName, chosen), lte(releaseGroups.number, to)))
    .orderBy(releaseGroups.groupName, desc(releaseGroups.number));
  const findEmergency = await readEmergencies(db, to);
  const otherwiseChanged = await readOtherwiseChanged(db, to);
  const builds = new Map(rows.map(({ name, build }) => [name, build]));
  const wanted = new Map<string, ScopedPolicy>();
  for (const [name, { number, policy }] of held) {
    if (number <= to) continue;
    const build = builds.get(name);
    const earlier = build ? await standing.texts.readPolicy(build.policy) : nothingReleased();
    // Where only emergency denies have gone out since, undoing them is the point, and needs confirming.
    const kept = otherwiseChanged.has(name) ? ownRules(policy).filter(findEmergency) : [];
    const restored = withoutExpired(tightened(earlier, kept));
    // Delivery stays, so that a reporter that installed files also replaces them.
    const { delivery } = policy;
    const asked = {
      ...restored,
      delivery,
      // A policy for an MDM says nothing about it.
      automaticGuard: (earlier.delivery === "reporter" ? earlier : policy).automaticGuard,
      interim: restored.interim && { ...restored.interim, delivery },
    };
    // What has expired since then leaves its launches to other rules.
    wanted.set(
      name,
      asked.interim ? asked : await withChangesSpeltOut(db, name, tightened(earlier, kept), asked),
    );
  }
  return planFor("rollback", standing, wanted, [...builds.values()]);
}

/** What the draft keeps of an emergency deny that repeats one of its rules: all that either of them denied. */
function mergedWithDraft(deny: Rule, drafted: Rule | undefined): Rule {
  if (!drafted) return deny;
  const name = deny.name ?? drafted.name;
  const others = [drafted.name ?? [], drafted.aliases ?? [], deny.aliases ?? []].flat();
  const aliases = tidyList(others.filter((other) => other !== name));
  const { expiresAt } = endOf(drafted) > endOf(deny) ? drafted : deny;
  return { ...deny, name, aliases, expiresAt };
}

async function planEmergencyDeny(
  db: Database,
  standing: Standing,
  change: Change<"emergency-deny">,
): Promise<Plan> {
  const groups = await readDraftGroups(db);
  const names = new Set(groups.keys());
  refuseBadRules(change.rules, names);
  const inputs = new Map(change.rules.map((rule) => [ruleIdentity(rule), rule]));
  const drafted = await findByIdentity(db, [...inputs.keys()]);
  const released = [...standing.held.values()].flatMap(({ policy }) => policy.rules);
  const denies = [...inputs].map(([identity, rule]) => {
    const id = drafted.get(identity)?.id;
    // Taking the id of a rule that was released as something else would release that edit too.
    const wasEdited = released.some((other) => other.id === id && ruleIdentity(other) !== identity);
    return withId({ ...rule, id: wasEdited ? undefined : id });
  });
  const wanted = new Map<string, ScopedPolicy>();
  for (const name of names) {
    // This needs no second person, and so must only ever tighten.
    const added = denies.filter((rule) => appliesTo(rule, name));
    if (added.length > 0) wanted.set(name, tightened(policyToBuildOn(standing, groups, name), added));
  }
  const plan = await planFor("emergency-deny", standing, wanted, [], denies);
  return {
    ...plan,
    // An upgrade may compile the same policy to other files, which is no emergency.
    steps: plan.steps.filter(
      ({ name, after }) => after.build.policy !== standing.held.get(name)?.build.policy,
    ),
    newRules: denies.map((deny) => mergedWithDraft(deny, drafted.get(ruleIdentity(deny)))),
  };
}

export async function planExpiry(standing: Standing): Promise<Plan> {
  const { db, texts, held } = standing;
  const now = Date.now();
  const groups = await readDraftGroups(db);
  const wanted = new Map<string, ScopedPolicy>();
  for (const name of groups.keys()) {
    const policy = policyToBuildOn(standing, groups, name);
    const inUse = [ownRules(policy)];
    for (const { kept } of isPublished(held.get(name)) ? [] : await readArrivals(db, name))
      inUse.push((await heldPolicy(texts, kept, policy))?.rules ?? []);
    if (inUse.flat().some((rule) => isExpired(rule, now))) wanted.set(name, withoutExpired(policy, now));
  }
  return planFor("expiry", standing, wanted);
}

export async function planChange(db: Database, change: ReleaseChange): Promise<Plan> {
  const standing = await readStanding(db);
  switch (change.kind) {
    case "publish":
      return planPublish(standing, await readDraft(db), change.groups);
    case "promote":
      return planPromote(db, standing, change);
    case "rollback":
      return planRollback(db, standing, change);
    case "emergency-deny":
      return planEmergencyDeny(db, standing, change);
  }
}
