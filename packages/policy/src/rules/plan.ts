import { identifyServer, launchPlatforms, type ServerIdentity, splitKey } from "@ambit/launch/identity";
import type { ClientId, Launch, Platform, Rule, RuleInput } from "@ambit/schema";
import { indexServerDenies, loosely } from "../server-rules/deny.ts";
import { indexByServer, isServerRule } from "../server-rules/server-rule.ts";
import { usualAllowed, usualDenied } from "../server-rules/usual-launches.ts";
import { type Definition, definitionFor, definitionOf, guardDefinition } from "./definition.ts";
import { probeFor } from "./launch-index.ts";
import { indexRules, isGuarded, launchOf, NO_VARIABLES } from "./matching.ts";
import { type IdentifiedRule, nameRules } from "./names.ts";
import { namesSomeone } from "./personal.ts";
import { rememberByObject, rememberByObjectAndTexts } from "./remember.ts";
import { hasVariable } from "./variables.ts";

export interface NamedRule extends IdentifiedRule {
  name: string;
}

/** One launch that an allow rule admits, as clients get it. A server rule has several. */
export interface Approval extends NamedRule {
  /** What clients may start: the guard's command for a guarded rule. A URL is a pattern. */
  launch: Launch;
  /** In that launch. */
  hasVariable: boolean;
  /** How a client starts it. Absent when the rule names no address that may be used, or provides another launch. */
  definition?: Definition;
  /** What the guard starts. */
  guarded?: Definition;
  /** The only clients that list it. Each reads variables in its own way, so somebody's launch with one stays in theirs. */
  onlyIn?: Set<ClientId>;
}

/** One launch that a deny rule keeps out. A URL is a pattern. */
export interface Denial {
  rule: Rule;
  launch: Launch;
}

export type ProvidedApproval = Approval & { definition: Definition };

/** One platform's rules with everything settled that does not depend on the client. */
export interface RulePlan {
  approvals: Approval[];
  /** At most one for each name. */
  provided: ProvidedApproval[];
  denials: Denial[];
  /** Allow rules that a deny leaves nothing of. */
  overruled: { approval: Approval; deny: Rule }[];
  /** By rule id. */
  allows: Map<string, NamedRule>;
  denies: Map<string, Rule>;
  findDeny: (launch: Launch) => Rule | undefined;
}

export function usualReporterPath(platform: Platform): string {
  return platform === "windows" ? "C:\\Program Files\\Ambit\\ambit.exe" : "/usr/local/bin/ambit";
}

export function appliesTo(rule: Rule, platform: Platform): boolean {
  if (rule.platforms?.length) return rule.platforms.includes(platform);
  return rule.action === "deny" || launchPlatforms(launchOf(rule)).includes(platform);
}

/** The rules are oldest first: the older keeps a contested name, and the newer is the one provided. */
export function planRules(
  all: readonly Rule[],
  platform: Platform,
  reporterPath: string = usualReporterPath(platform),
): RulePlan {
  return planOf(all, platform, reporterPath);
}

function makePlan(all: readonly Rule[], platform: Platform, reporterPath: string): RulePlan {
  const rules = all.filter((rule) => appliesTo(rule, platform));
  const denies = rules.filter((rule) => rule.action === "deny");
  const findDeny = indexDenies(denies);
  const findExactDeny = indexRules(denies, "deny");
  const deniesOf = indexByServer(denies.filter(isServerRule), loosely);
  const allows = nameRules(rules.filter((rule) => rule.action === "allow").map(identified));
  const approvals: Approval[] = [];
  const overruled: RulePlan["overruled"] = [];
  for (const { rule, name, identity } of allows) {
    // A package's usual launch is surely that package, so the denies of other servers need not be tried on it.
    const isPlain =
      isServerRule(rule) &&
      !rule.provide &&
      !rule.arguments &&
      identity.kind !== "local" &&
      deniesOf(rule.server).length === 0;
    for (const approval of approvalsOf(rule, name, platform, reporterPath)) {
      const { launch, guarded, definition } = approval;
      const real = guarded ?? definition ?? (isServerRule(rule) ? launch : undefined);
      const deny = real && (isPlain ? findExactDeny(probeOf(real)) : findDeny(real));
      if (!deny) approvals.push(approval);
      // A URL rule may cover other addresses than the denied one.
      else if (rule.serverUrl !== undefined && !guarded)
        approvals.push({ ...approval, definition: undefined });
      else if (guarded ?? definition) overruled.push({ approval, deny });
    }
  }
  return {
    approvals,
    provided: chooseProvided(approvals),
    denials: denies.flatMap((rule) => denialsOf(rule, platform)),
    overruled,
    allows: new Map(allows.map((allow) => [allow.rule.id, allow])),
    denies: new Map(denies.map((rule) => [rule.id, rule])),
    findDeny,
  };
}

/** Finds the exact deny or the server deny that covers a launch. */
export function indexDenies<Item extends RuleInput>(
  rules: readonly Item[],
): (launch: Launch) => Item | undefined {
  const findExact = indexRules(rules, "deny");
  const findByServer = indexServerDenies(
    rules.filter(isServerRule).filter(({ action }) => action === "deny"),
  );
  return (launch) => findExact(probeFor(launch, NO_VARIABLES)) ?? findByServer(launch);
}

// What follows from one rule or one list is remembered, since one preview plans the same rules for every group, before and
// after. Two plans therefore share the approvals and denials that they have in common.

const planOf = rememberByObjectAndTexts(makePlan);

const identified = rememberByObject((rule: Rule): IdentifiedRule => ({ rule, identity: identityOf(rule) }));

function identityOf(rule: Rule): ServerIdentity {
  if (!isServerRule(rule)) return identifyServer(launchOf(rule));
  const { kind = "local", name } = splitKey(rule.server);
  return { key: rule.server, kind, name, pinned: !rule.unpinned, serverArguments: [] };
}

const probeOf = rememberByObject((launch: Launch) => probeFor(launch, NO_VARIABLES));

const denialsOf = rememberByObjectAndTexts((rule: Rule, platform: Platform): Denial[] =>
  (isServerRule(rule) ? usualDenied(rule, platform) : [launchOf(rule)]).map((launch) => ({ rule, launch })),
);

const approvalsOf = rememberByObjectAndTexts(approve);

function approve(rule: Rule, name: string, platform: Platform, reporterPath: string): Approval[] {
  const allow = { ...identified(rule), name };
  if (isGuarded(rule)) {
    const guarded = definitionOf(rule);
    const definition = guarded && guardDefinition(guarded, name, reporterPath);
    return definition ? [{ ...approvalOf(allow, { command: definition.command }, definition), guarded }] : [];
  }
  if (!isServerRule(rule)) return [approvalOf(allow, launchOf(rule), definitionOf(rule))];
  return usualAllowed(rule, platform).map((launch, index) =>
    approvalOf(allow, asEntry(launch), index === 0 ? definitionFor(launch, rule) : undefined),
  );
}

export function approvalOf(
  { rule, identity, name }: NamedRule,
  launch: Launch,
  definition?: Definition,
): Approval {
  const texts = launch.command ?? [launch.url ?? ""];
  return { rule, identity, name, launch, hasVariable: texts.some(hasVariable), definition };
}

/** As a pattern, an address with no path would mean every path. */
export function asEntry({ command, url = "" }: Launch): Launch {
  return command ? { command } : { url: url.replace(/^([^/]*\/\/[^/?#]*)(?:#.*)?$/, "$1/") };
}

function chooseProvided(approvals: Approval[]): ProvidedApproval[] {
  const byName = new Map<string, ProvidedApproval>();
  for (const approval of approvals.filter(canBeProvided)) {
    const rival = byName.get(approval.name);
    if (!rival || preference(approval) >= preference(rival)) byName.set(approval.name, approval);
  }
  return [...byName.values()];
}

function canBeProvided(approval: Approval): approval is ProvidedApproval {
  const { definition, rule } = approval;
  // Only an approver's own definition may hand everybody a login.
  return (
    definition !== undefined &&
    rule.provide !== false &&
    (rule.provide !== undefined || !namesSomeone(definition))
  );
}

function preference({ guarded, identity }: Approval): number {
  return (guarded ? 2 : 0) + (identity.pinned ? 1 : 0);
}
