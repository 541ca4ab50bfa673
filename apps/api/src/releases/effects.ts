import { setImmediate } from "node:timers/promises";
import { createJudge, type Judgement } from "@ambit/policy/release";
import { isGuarded } from "@ambit/policy/rules";
import { type ClientId, type ImpactEffect, type Platform } from "@ambit/schema";
import { clientsLoading } from "../inventory/account-facts.ts";
import { forEachCohort } from "../inventory/counted.ts";
import type { InstallationFact } from "../inventory/fact.ts";
import type { Database } from "../platform/database.ts";
import { type Candidate, findCandidates } from "./candidates.ts";
import { judgeOf, makeJudge } from "./judges.ts";
import { createPacer } from "./pacer.ts";
import type { Plan } from "./plan.ts";
import { findTransitions, type Transition } from "./transitions.ts";

const WITHDRAWN: Judgement = {
  verdict: "blocked",
  reason: "It is no longer provided, and their own config lacks it",
  enforced: true,
};

/** What a release does to one kind of installation in one client. */
export interface Effect extends Candidate {
  effect: ImpactEffect;
  enforced: boolean;
  reason: string;
  client: ClientId;
}

export function reaches({ transitions }: Effect, group: string, platform: Platform): boolean {
  return transitions.some(
    (transition) => transition.platform === platform && transition.groups.includes(group),
  );
}

export function forEachReached(effects: Effect[], visit: (group: string, platform: Platform) => void): void {
  for (const effect of effects) {
    forEachCohort(effect.installation, (group, platform) => {
      if (reaches(effect, group, platform)) visit(group, platform);
    });
  }
}

function isStopped({ verdict, enforced }: Judgement): boolean {
  return verdict === "blocked" && enforced;
}

/** A server that only the last release's files defined goes with them, though nothing blocks it. */
function isWithdrawn({ scope }: InstallationFact, was: Judgement, now: Judgement): boolean {
  return scope === "managed" && was.isProvided === true && !now.isProvided && !isStopped(now);
}

function effectOf(
  was: Judgement,
  now: Judgement,
  guardedRules: Set<string | undefined>,
): Pick<Effect, "effect" | "enforced"> | undefined {
  const loss = guardedRules.has(now.ruleId) ? "switches" : "loses";
  if (isStopped(was) !== isStopped(now)) return { effect: isStopped(now) ? loss : "gains", enforced: true };
  if (was.verdict === now.verdict) return undefined;
  return { effect: now.verdict === "blocked" ? loss : "gains", enforced: false };
}

async function judgeCandidates(
  { texts }: Plan,
  { step, platform, likes }: Transition,
  candidates: Candidate[],
  found: Effect[],
): Promise<void> {
  // One that is like another judges a few exceptions, and is not worth its memory afterwards.
  const obtain = likes.length > 0 ? makeJudge : judgeOf;
  const before = step.before
    ? await obtain(texts, step.before.build, platform)
    : createJudge([], [], platform);
  await setImmediate();
  const after = await obtain(texts, step.after.build, platform);
  const guardedRules = new Set<string | undefined>(
    step.after.policy.rules.filter(isGuarded).map(({ id }) => id),
  );
  const shouldPause = createPacer();
  for (const { installation, transitions, count } of candidates) {
    if (shouldPause()) await setImmediate();
    const { fact } = installation;
    for (const client of clientsLoading(fact)) {
      const subject = client === fact.client ? fact : { ...fact, client };
      const was = before(subject);
      const judged = after(subject);
      const now = isWithdrawn(fact, was, judged) ? WITHDRAWN : judged;
      const change = effectOf(was, now, guardedRules);
      if (!change) continue;
      found.push({
        effect: change.effect,
        enforced: change.enforced,
        reason: now.reason,
        client,
        installation,
        transitions,
        count,
      });
    }
  }
}

/** Runs each client's evaluator on the files before and after. */
export async function findEffects(
  db: Database,
  plan: Plan,
): Promise<{ effects: Effect[]; installations: number }> {
  if (plan.steps.length === 0) return { effects: [], installations: 0 };
  const { candidates, installations } = await findCandidates(db, await findTransitions(plan.steps));
  const effects: Effect[] = [];
  for (const [transition, list] of candidates) await judgeCandidates(plan, transition, list, effects);
  return { effects, installations };
}
