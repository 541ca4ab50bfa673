import { splitKey } from "@ambit/launch/identity";
import { AUTOMATIC_NEEDS, canBeAllowed, describeAccess, hasAccess, withAccess } from "@ambit/launch/needs";
import { isGuarded } from "@ambit/policy/rules";
import {
  type MissingNeeds,
  type Needs,
  needsSchema,
  type Parsed,
  type Rule,
  type SandboxAccess,
} from "@ambit/schema";
import type { Database } from "../../platform/database/database.ts";
import { ApiError, conflict } from "../../platform/errors.ts";
import { groupBy } from "../../platform/group-by.ts";
import { daysAgo } from "../../platform/time.ts";
import type { DraftEdit } from "../../policy/groups/draft-edit.ts";
import { appliesTo } from "../../policy/groups/scope.ts";
import { readNeeds, saveNeeds } from "../../policy/needs/needs.ts";
import { readDraftRules } from "../../policy/rules/queries.ts";
import { saveRules } from "../../policy/rules/writes.ts";
import { readSightings, type Sighting } from "./sightings.ts";

const SHOWN_DAYS = 30;

function ownNeeds({ guard }: Rule): Needs | undefined {
  return guard ? guard.needs : undefined;
}

function learns({ guard }: Rule): boolean {
  return guard ? guard.sandbox === "learn" : false;
}

function keyOf({ kind, target }: SandboxAccess): string {
  return `${kind} ${target}`;
}

/** The draft's guarded rules, by server key. */
async function readGuardedRules(db: Database): Promise<Map<string, Rule[]>> {
  const byServer = new Map<string, Rule[]>();
  for (const { serverKey, ...rule } of await readDraftRules(db)) {
    if (serverKey !== null && rule.action === "allow" && isGuarded(rule))
      byServer.set(serverKey, [...(byServer.get(serverKey) ?? []), rule]);
  }
  return byServer;
}

function acrossGroups(sightings: [Sighting, ...Sighting[]]): MissingNeeds["accesses"][number] {
  const [{ kind, target }] = sightings;
  return {
    kind,
    target,
    wasRefused: sightings.every(({ wasRefused }) => wasRefused),
    devices: sightings.reduce((sum, { devices }) => sum + devices, 0),
    groups: sightings.map(({ group }) => group).sort(),
    lastAt: new Date(Math.max(...sightings.map(({ lastAt }) => lastAt))).toISOString(),
  };
}

export async function listMissingNeeds(db: Database): Promise<MissingNeeds[]> {
  const guarded = await readGuardedRules(db);
  const stated = await readNeeds(db, [...guarded.keys()]);
  const seen = groupBy(await readSightings(db, daysAgo(SHOWN_DAYS)), ({ serverKey }) => serverKey);
  return [...guarded].flatMap(([serverKey, rules]) => {
    const lacks = (rule: Rule, sighting: Sighting): boolean =>
      appliesTo(rule, sighting.group) &&
      !hasAccess(ownNeeds(rule) ?? stated.get(serverKey) ?? AUTOMATIC_NEEDS, sighting);
    const missing = (seen.get(serverKey) ?? []).filter((sighting) =>
      rules.some((rule) => lacks(rule, sighting)),
    );
    const isLearning = rules.some(learns);
    if (missing.length === 0 && !isLearning) return [];
    const server = missing[0]?.server ?? rules[0]?.name ?? splitKey(serverKey).name;
    return {
      serverKey,
      server,
      isLearning,
      accesses: [...groupBy(missing, keyOf).values()].map(acrossGroups),
    };
  });
}

function widen(needs: Needs, accesses: SandboxAccess[]): Needs {
  const widened = needsSchema.safeParse(withAccess(needs, accesses));
  if (widened.success) return widened.data;
  throw conflict(
    "too-many-needs",
    "That is more hosts or folders than a server's needs can hold. Edit its needs, and cover several with *.example.com or a folder above them.",
  );
}

/** Each goes into the needs that hold where it was seen: a rule's own, or else the server's. */
export async function allowAccesses(
  edit: DraftEdit,
  { serverKey, accesses, confine }: Parsed<"POST /guard/sandbox/allow", "body">,
): Promise<void> {
  const { tx } = edit;
  const tooWide = accesses.find((access) => !canBeAllowed(access));
  if (tooWide) {
    const message = `A server may ${describeAccess(tooWide)} only if you write that into its needs yourself.`;
    throw new ApiError(400, "needs-too-wide", message);
  }
  const rules = (await readGuardedRules(tx)).get(serverKey) ?? [];
  const seen = groupBy(await readSightings(tx, new Date(0), serverKey), keyOf);
  const seenUnder = (some: Rule[]): SandboxAccess[] =>
    accesses.filter((access) =>
      seen.get(keyOf(access))?.some(({ group }) => some.some((rule) => appliesTo(rule, group))),
    );
  if (rules.length === 0 || seenUnder(rules).length < accesses.length) {
    const message =
      "No sandbox has reported that under a guarded rule of the draft. Edit the server's needs instead.";
    throw conflict("not-reported", message);
  }

  const shared = seenUnder(rules.filter((rule) => !ownNeeds(rule)));
  if (shared.length > 0) {
    const needs = widen((await readNeeds(tx, [serverKey])).get(serverKey) ?? AUTOMATIC_NEEDS, shared);
    await saveNeeds(tx, serverKey, needs);
    edit.audit("needs.changed", serverKey, needs);
  }
  const changed = rules.flatMap((rule): Rule[] => {
    const own = ownNeeds(rule);
    const added = own ? seenUnder([rule]) : [];
    const stopsLearning = confine && learns(rule);
    if (!rule.guard || (added.length === 0 && !stopsLearning)) return [];
    const sandbox = stopsLearning ? "required" : rule.guard.sandbox;
    return [{ ...rule, guard: { ...rule.guard, sandbox, needs: own && widen(own, added) } }];
  });
  await saveRules(edit, changed);
}
