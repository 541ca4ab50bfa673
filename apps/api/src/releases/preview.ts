import { appliesTo, indexRules, launchOf, NO_VARIABLES, probeFor } from "@ambit/policy/rules";
import {
  type GroupPolicy,
  type Platform,
  platforms,
  type ReleasePreview,
  type ReleaseSubject,
} from "@ambit/schema";
import type { Database } from "../platform/database.ts";
import { describeContents } from "./contents.ts";
import { type Effect, findEffects, forEachReached } from "./effects.ts";
import { describeLiftedDenies } from "./emergencies.ts";
import { readRelease } from "./history.ts";
import { describeImpact, sumEffects } from "./impact.ts";
import { fingerprintOf, type Plan, type Step } from "./plan.ts";
import { planChange } from "./planners.ts";
import { needsSecondPerson, readProposal } from "./proposals.ts";

const SHARE_NEEDING_CONFIRMATION = 0.1;

export async function planSubject(db: Database, subject: ReleaseSubject): Promise<Plan> {
  if (subject.kind === "release") return (await readRelease(db, subject.number)).plan;
  if (subject.kind === "proposal") return (await readProposal(db, subject.id)).plan;
  return planChange(db, subject);
}

/** Whether no allow rule is left that a deny does not cover. */
function turnsMcpOff({ mode, rules }: GroupPolicy, platform?: Platform): boolean {
  if (mode === "monitor") return false;
  const applying = platform ? rules.filter((rule) => appliesTo(rule, platform)) : rules;
  const findDeny = indexRules(applying, "deny");
  return applying.every((rule) => rule.action === "deny" || findDeny(probeFor(launchOf(rule), NO_VARIABLES)));
}

/** The group, or else those of its platforms on which somebody loses a server. */
function placesTurnedOff({ name, before, after }: Step, effects: Effect[]): string[] {
  function isTurnedOff(platform?: Platform): boolean {
    return turnsMcpOff(after.policy, platform) && !(before && turnsMcpOff(before.policy, platform));
  }
  if (isTurnedOff()) return [name];
  const turnedOff = platforms.filter((platform) => isTurnedOff(platform));
  const felt = new Set<Platform>();
  forEachReached(
    turnedOff.length > 0 ? effects : [],
    (group, platform) => group === name && felt.add(platform),
  );
  return turnedOff.filter((platform) => felt.has(platform)).map((platform) => `${name} on ${platform}`);
}

async function confirmationsOf(
  db: Database,
  { steps }: Plan,
  effects: Effect[],
  installations: number,
): Promise<string[]> {
  const turnedOff = steps.flatMap((step) => placesTurnedOff(step, effects));
  const { loses, switches } = sumEffects(effects);
  const blocked = loses + switches;
  const sentences = await describeLiftedDenies(db, steps);
  if (turnedOff.length > 0) {
    sentences.push(`This turns MCP off for ${turnedOff.join(", ")}, since no server is approved there.`);
  }
  if (blocked > installations * SHARE_NEEDING_CONFIRMATION) {
    sentences.push(
      `This blocks ${blocked} of the ${installations} installations in these groups, which is over a tenth.`,
    );
  }
  return sentences;
}

/** Why a release needs `confirm: true`. */
export async function findConfirmations(db: Database, plan: Plan): Promise<string[]> {
  const { effects, installations } = await findEffects(db, plan);
  return confirmationsOf(db, plan, effects, installations);
}

export async function previewPlan(db: Database, plan: Plan): Promise<ReleasePreview> {
  const { effects, installations } = await findEffects(db, plan);
  const [impact, contents] = await Promise.all([
    describeImpact(db, effects, installations),
    describeContents(plan),
  ]);
  return {
    ...contents,
    impact,
    changed: plan.steps.length > 0,
    fingerprint: fingerprintOf(plan),
    confirmations: await confirmationsOf(db, plan, effects, installations),
    needsSecondPerson: await needsSecondPerson(db, plan),
  };
}
