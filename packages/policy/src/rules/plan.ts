import type { Launch, Platform, Rule } from "@ambit/schema";
import { launchPlatforms } from "../identity/index.ts";
import { type Definition, definitionOf, guardDefinition } from "./definition.ts";
import { probeFor } from "./launch-index.ts";
import { indexRules, isGuarded, launchOf, NO_VARIABLES } from "./matching.ts";
import { type NamedRule, nameRules } from "./names.ts";
import { rememberByObject } from "./remember.ts";

/** An allow rule, as clients get it. */
export interface Approval extends NamedRule {
  /** What clients may start: the guard's command for a guarded rule. A URL may be a pattern. */
  launch: Launch;
  /** How a client starts it. Absent when the rule names no address that may be used. */
  definition?: Definition;
  /** What the guard starts. */
  guarded?: Definition;
}

export type ProvidedApproval = Approval & { definition: Definition };

/** One platform's rules with everything settled that does not depend on the client. */
export interface RulePlan {
  approvals: Approval[];
  /** At most one for each name. */
  provided: ProvidedApproval[];
  denials: Rule[];
  /** Allow rules that a deny leaves nothing of. */
  overruled: (Approval & { deny: Rule })[];
}

export function usualReporterPath(platform: Platform): string {
  return platform === "windows" ? "C:\\Program Files\\Ambit\\ambit.exe" : "/usr/local/bin/ambit";
}

export function appliesTo(rule: Rule, platform: Platform): boolean {
  if (rule.platforms?.length) return rule.platforms.includes(platform);
  return rule.action === "deny" || platformsOf(rule).includes(platform);
}

const platformsOf = rememberByObject((rule: Rule) => launchPlatforms(launchOf(rule)));

/** `rules` are oldest first: the older keeps a contested name, and the newer is the one provided. */
export function planRules(
  rules: readonly Rule[],
  platform: Platform,
  reporterPath: string = usualReporterPath(platform),
): RulePlan {
  const applying = rules.filter((rule) => appliesTo(rule, platform));
  const findDeny = indexRules(applying, "deny");
  const approvals: Approval[] = [];
  const overruled: RulePlan["overruled"] = [];
  for (const named of nameRules(applying.filter((rule) => rule.action === "allow"))) {
    const real = definitionOf(named.rule);
    const deny = real && findDeny(probeFor(real, NO_VARIABLES));
    const approval = approve(named, real, reporterPath);
    if (!approval) continue;
    if (!deny) approvals.push(approval);
    // A URL rule may cover other addresses than the denied one.
    else if (approval.launch.url) approvals.push({ ...approval, definition: undefined });
    else overruled.push({ ...approval, deny });
  }
  const denials = applying.filter((rule) => rule.action === "deny");
  return { approvals, provided: chooseProvided(approvals), denials, overruled };
}

function approve(named: NamedRule, real: Definition | undefined, reporterPath: string): Approval | undefined {
  if (!isGuarded(named.rule)) return { ...named, launch: launchOf(named.rule), definition: real };
  if (!real) return undefined;
  const definition = guardDefinition(real, named.name, reporterPath);
  return { ...named, launch: { command: definition.command }, definition, guarded: real };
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
  return approval.definition !== undefined && approval.rule.provide !== false;
}

function preference({ guarded, identity }: Approval): number {
  return (guarded ? 2 : 0) + (identity.pinned ? 1 : 0);
}
