import { endOf, rememberByObject } from "@ambit/policy/rules";
import { textDigest } from "@ambit/policy/signing";
import { platforms, type ReleaseKind, type Rule } from "@ambit/schema";
import { canonicalJson } from "@ambit/text/formats";
import { max } from "drizzle-orm";
import { readSettings } from "../../access/settings/queries.ts";
import { type Database, only } from "../../platform/database/database.ts";
import { giveWay, mapPaced } from "../../platform/give-way.ts";
import { readingAhead } from "../../platform/read-ahead.ts";
import { isExpired } from "../../policy/groups/scope.ts";
import { namesChangingHands, withNamesKept } from "../spellings/names.ts";
import { type PlanKind, withGroupsLaunches } from "../spellings/spellings.ts";
import { buildVersion, isUpToDate, readVersion, type Version } from "../stored/builds.ts";
import { readCurrentReleases } from "../stored/current.ts";
import { withoutExpired } from "../stored/expiry.ts";
import {
  type Arrivals,
  heldPolicy,
  heldVersion,
  isPublished,
  readArrivals,
  withInterim,
} from "../stored/held.ts";
import { asDrafted, type Interim, policyText, type ScopedPolicy } from "../stored/policies.ts";
import { type Assumptions, type Build, releases } from "../stored/tables.ts";
import { Texts } from "../stored/texts.ts";

/** What a release does to one group. */
export interface Step extends Assumptions {
  name: string;
  previousNumber: number | null;
  /** What the group's devices hold. In a group that was never published to, what most of them hold. */
  before: Version | undefined;
  after: Version;
  /** The devices of such a group that came with another policy than most. */
  others?: { from?: string; devices: number; before: ScopedPolicy | undefined; after: ScopedPolicy }[];
}

/** A release, compiled and not yet written. Groups that it would leave as they are have no step. */
export interface Plan {
  kind: ReleaseKind;
  /** The latest release when planning began. Another one since then is a conflict. */
  head: number;
  steps: Step[];
  texts: Texts;
  /** Rules that enter the draft with the release, so that the next one keeps them. */
  newRules?: Rule[];
  /** The steps' mode and hardening enter the draft, for the same reason. */
  updatesDraftSettings?: boolean;
}

/** What is released now. */
export interface Standing {
  db: Database;
  head: number;
  texts: Texts;
  held: Map<string, Version & { number: number }>;
}

export async function latestReleaseNumber(db: Database): Promise<number> {
  return only(await db.select({ number: max(releases.number) }).from(releases)).number ?? 0;
}

/** Read this before anything else that a plan depends on. */
export async function readStanding(db: Database): Promise<Standing> {
  const head = await latestReleaseNumber(db);
  const texts = new Texts(db);
  const held: Standing["held"] = new Map();
  for (const [group, { number, build }] of await readCurrentReleases(db)) {
    held.set(group, { number, ...(await readVersion(texts, build)) });
  }
  return { db, head, texts, held };
}

/** An emergency deny only tightens, and must not wait for anyone. */
export async function needsSecondPerson(db: Database, plan: Plan): Promise<boolean> {
  return plan.kind !== "emergency-deny" && (await readSettings(db)).secondPerson;
}

export function keptDigests(arrivals: Arrivals[]): string[] {
  return [...new Set(arrivals.map(({ kept }) => kept?.policy ?? "none"))].sort();
}

/** Holds `after` against what the group's devices have now. */
export async function stepTo(
  { db, texts, held }: Standing,
  name: string,
  after: Version,
  arrivals: Arrivals[] | undefined,
): Promise<Step> {
  const release = held.get(name);
  const step = { name, previousNumber: release?.number ?? null, before: release, after };
  if (!arrivals) return step;
  const [most, ...rest] = arrivals;
  const others: Step["others"] = [];
  for (const { kept, devices } of rest.filter((other) => other.kept?.policy !== most?.kept?.policy)) {
    const before = await heldPolicy(texts, kept, release?.policy);
    const given = (await heldPolicy(texts, kept, after.policy)) ?? after.policy;
    others.push({ from: kept?.group, devices, before, after: given });
  }
  const before = await heldVersion(db, texts, most?.kept ?? null, release);
  return { ...step, before, others, kept: keptDigests(arrivals) };
}

/** Takes in every expiry so far. It names the last of them and not the present, so that planning twice gives the same. */
async function afterExpiries(texts: Texts, interim: Interim, arrivals: Arrivals[]): Promise<Interim> {
  const now = Date.now();
  let { expiredBy } = interim;
  for (const { kept } of arrivals)
    for (const rule of (await heldPolicy(texts, kept, undefined))?.rules ?? [])
      if (isExpired(rule, now)) expiredBy = Math.max(expiredBy, endOf(rule));
  return { ...interim, expiredBy, denies: interim.denies.filter((deny) => !isExpired(deny, now)) };
}

/** Without the notes, whose order follows that of the spellings. */
function outputsOf({ outputs }: Build): unknown[] {
  return platforms.map((platform) => [outputs[platform].files, outputs[platform].guard]);
}

function isUnchanged(before: Version, after: Version): boolean {
  const [was, now] = [before, after].map(
    ({ policy, build }) =>
      policy.interim ?? [build.draft ?? build.policy, policy.restrictsPlugins ?? false, outputsOf(build)],
  );
  return canonicalJson(was) === canonicalJson(now);
}

/** `reused` builds are taken as they are wherever their policy is wanted, whichever version of Ambit made them. */
export async function planFor(
  kind: PlanKind,
  standing: Standing,
  wanted: Map<string, ScopedPolicy>,
  reused: Build[] = [],
  urgent: Rule[] = [],
): Promise<Plan> {
  const { db, head, texts, held } = standing;
  const upToDate = [...held.values()].map(({ build }) => build).filter(isUpToDate);
  const known = new Map([...upToDate, ...reused].map((build) => [build.policy, build]));
  const steps: Step[] = [];
  const spellings = readingAhead(wanted, async ([name, asked]) => {
    const own = asked.interim ? withoutExpired(withInterim(undefined, asked.interim)) : asked;
    const spelt = await withGroupsLaunches(db, { kind, name, held: held.get(name)?.policy, urgent }, own);
    return { name, asked, spelt: await withNamesKept(texts, held.get(name), spelt) };
  });
  for await (const { name, asked, spelt } of spellings) {
    await giveWay();
    const release = held.get(name);
    const arrivals = isPublished(release) && !asked.interim ? undefined : await readArrivals(db, name);
    const interim =
      asked.interim &&
      (await afterExpiries(texts, { ...asked.interim, spellings: spelt.spellings }, arrivals ?? []));
    const policy = interim && (await heldPolicy(texts, arrivals?.[0]?.kept ?? null, { ...asked, interim }));
    const after = await buildVersion(texts, policy ?? spelt, known);
    known.set(after.build.policy, after.build);
    if (!release || !isUnchanged(release, after)) steps.push(await stepTo(standing, name, after, arrivals));
  }
  return { kind: kind === "approval" ? "publish" : kind, head, steps, texts };
}

const withoutId = rememberByObject((rule: Rule) => ({ ...rule, id: "" }));

/**
 * Leaves out rule ids, because a rule that is not in the draft yet gets a new one each time that it is planned. Of the
 * group's spellings, which a large fleet changes by the minute, it has only what they do to names.
 */
export async function fingerprintOf({ steps }: Plan): Promise<string> {
  const parts = await mapPaced(steps, ({ name, previousNumber, kept, draft, before, after: { policy } }) => {
    const rules = policy.rules.map(withoutId);
    const content = textDigest(policyText({ ...asDrafted(policy), rules, interim: undefined }));
    return { name, previousNumber, kept, draft, content, names: namesChangingHands(before?.policy, policy) };
  });
  return textDigest(canonicalJson(parts));
}
