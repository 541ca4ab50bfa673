import { indexRules, NO_VARIABLES, probeFor } from "@ambit/policy/rules";
import type { GroupPolicy, ReleasePreview, ReleaseSubject } from "@ambit/schema";
import type { Database } from "../platform/database.ts";
import { describeContents } from "./contents.ts";
import { type Effect, findEffects } from "./effects.ts";
import { readRelease } from "./history.ts";
import { describeImpact, sumEffects } from "./impact.ts";
import { fingerprintOf, type Plan } from "./plan.ts";
import { planChange } from "./planners.ts";
import { needsSecondPerson, readProposal } from "./proposals.ts";

const SHARE_NEEDING_CONFIRMATION = 0.1;

export async function planSubject(db: Database, subject: ReleaseSubject): Promise<Plan> {
  if (subject.kind === "release") return (await readRelease(db, subject.number)).plan;
  if (subject.kind === "proposal") return (await readProposal(db, subject.id)).plan;
  return planChange(db, subject);
}

/** Whether no allow rule is left that a deny does not cover. */
function turnsMcpOff({ mode, rules }: GroupPolicy): boolean {
  if (mode === "monitor") return false;
  const findDeny = indexRules(rules, "deny");
  return rules.every(
    ({ action, serverCommand: command, serverUrl: url }) =>
      action === "deny" || findDeny(probeFor({ command, url }, NO_VARIABLES)),
  );
}

function confirmationsOf({ steps }: Plan, effects: Effect[], installations: number): string[] {
  const turnedOff = steps.filter(
    ({ before, after }) => turnsMcpOff(after.policy) && !(before && turnsMcpOff(before.policy)),
  );
  const { loses, switches } = sumEffects(effects);
  const blocked = loses + switches;
  const sentences: string[] = [];
  if (turnedOff.length > 0) {
    sentences.push(
      `This turns MCP off for ${turnedOff.map(({ name }) => name).join(", ")}, since no server is approved there.`,
    );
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
  return confirmationsOf(plan, effects, installations);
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
    confirmations: confirmationsOf(plan, effects, installations),
    needsSecondPerson: await needsSecondPerson(db, plan),
  };
}
