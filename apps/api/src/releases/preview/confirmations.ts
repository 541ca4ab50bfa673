import { appliesTo, indexDenies, launchOf } from "@ambit/policy/rules";
import { type GroupPolicy, type Platform, platforms } from "@ambit/schema";
import type { Database } from "../../platform/database/database.ts";
import { describeLosses, describeUndenied } from "../plan/losses.ts";
import type { Plan, Step } from "../plan/plan.ts";
import { deniesAmong } from "../stored/policies.ts";
import type { Measured } from "./impact.ts";
import { measureImpact } from "./impact.ts";

const SHARE_NEEDING_CONFIRMATION = 0.1;

/** Whether no allow rule is left that a deny does not cover. */
function turnsMcpOff({ mode, rules }: GroupPolicy, platform?: Platform): boolean {
  if (mode === "monitor") return false;
  const applying = platform ? rules.filter((rule) => appliesTo(rule, platform)) : rules;
  const denies = deniesAmong(applying);
  const findDeny = indexDenies(denies);
  const deniedWhole = new Set(
    denies.flatMap(({ server, versions }) => (versions === undefined && server) || []),
  );
  return applying.every(
    (rule) =>
      rule.action === "deny" ||
      (rule.server === undefined ? findDeny(launchOf(rule)) : deniedWhole.has(rule.server)),
  );
}

/** The group, or else those of its platforms on which somebody is affected. */
function placesTurnedOff({ name, before, after }: Step, reached: Measured["reached"]): string[] {
  function isTurnedOff(platform?: Platform): boolean {
    return turnsMcpOff(after.policy, platform) && !(before && turnsMcpOff(before.policy, platform));
  }
  if (isTurnedOff()) return [name];
  return platforms
    .filter((platform) => reached[platform].has(name) && isTurnedOff(platform))
    .map((platform) => `${name} on ${platform}`);
}

/** Why a release needs `confirm: true`. */
export async function describeConfirmations(
  db: Database,
  { steps }: Plan,
  { impact, reached, undenied }: Measured,
): Promise<string[]> {
  const turnedOff = steps.flatMap((step) => placesTurnedOff(step, reached));
  const sentences = [...(await describeLosses(db, steps)), ...describeUndenied(undenied)];
  if (turnedOff.length > 0)
    sentences.push(`This turns MCP off for ${turnedOff.join(", ")}, since no server is approved there.`);
  const blocked = impact.totals.loses + impact.totals.switches;
  if (blocked > impact.installations * SHARE_NEEDING_CONFIRMATION)
    sentences.push(
      `This blocks ${blocked} of the ${impact.installations} installations in these groups, which is over a tenth.`,
    );
  return sentences;
}

export async function findConfirmations(db: Database, plan: Plan): Promise<string[]> {
  return describeConfirmations(db, plan, await measureImpact(db, plan));
}
