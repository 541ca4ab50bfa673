import { setImmediate } from "node:timers/promises";
import type { Judge, Judgement } from "@ambit/policy/release";
import { isGuarded } from "@ambit/policy/rules";
import { type ClientId, type ImpactEffect, type Platform } from "@ambit/schema";
import { clientsLoading } from "../inventory/account-facts.ts";
import { type Counted, forEachCohort } from "../inventory/counted.ts";
import type { InstallationFact } from "../inventory/fact.ts";
import { readFleet } from "../inventory/fleet.ts";
import type { Database } from "../platform/database.ts";
import { judgeOf } from "./judges.ts";
import type { Plan } from "./plan.ts";
import { mayBeTouchedBy } from "./touched.ts";
import { findTransitions, type Transition } from "./transitions.ts";

/** How long the work may hold up check-ins at a stretch. */
const SLICE_MS = 10;
const NO_POLICY: Judgement = { verdict: "allowed", reason: "There is no release", enforced: false };
const WITHDRAWN: Judgement = {
  verdict: "blocked",
  reason: "It is no longer provided, and their own config lacks it",
  enforced: true,
};

interface Candidate {
  installation: Counted<InstallationFact>;
  /** Those under which somebody has it. */
  transitions: Transition[];
  /** How many installations that is. */
  count: number;
}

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

function isStopped({ verdict, enforced }: Judgement): boolean {
  return verdict === "blocked" && enforced;
}

/** A person's own entry decides what they are left with, so it stands in for the managed one that it overlaps. */
function isAtStake({ state, overlap }: InstallationFact): boolean {
  return overlap ? overlap === "displaced" : state === "active";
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

/** Gives a function that is true once per time slice, when the caller should let other work run. */
function createPacer(): () => boolean {
  let calls = 0;
  let deadline = performance.now() + SLICE_MS;
  return () => {
    if (++calls % 64 !== 0 || performance.now() < deadline) return false;
    deadline = performance.now() + SLICE_MS;
    return true;
  };
}

async function judgeCandidates(
  { texts }: Plan,
  { step, platform }: Transition,
  candidates: Candidate[],
): Promise<Effect[]> {
  const found: Effect[] = [];
  const before: Judge = step.before ? await judgeOf(texts, step.before.build, platform) : () => NO_POLICY;
  await setImmediate();
  const after = await judgeOf(texts, step.after.build, platform);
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
  return found;
}

/** What must be judged, by the transition whose files judge it, and how many installations the groups have in all. */
async function findCandidates(
  db: Database,
  transitions: Transition[],
): Promise<{ candidates: Map<Transition, Candidate[]>; installations: number }> {
  const byGroup = new Map<string, Partial<Record<Platform, Transition>>>();
  for (const transition of transitions) {
    for (const group of transition.groups)
      byGroup.set(group, { ...byGroup.get(group), [transition.platform]: transition });
  }
  const mayChange = mayBeTouchedBy(transitions.flatMap(({ changed }) => changed ?? []));
  const mayDifferByGroup = mayBeTouchedBy(transitions.flatMap(({ like }) => like?.rules ?? []));
  const candidates = new Map<Transition, Candidate[]>();
  const shouldPause = createPacer();
  let installations = 0;

  function consider(installation: Counted<InstallationFact>): void {
    const { fact } = installation;
    const isTouched = mayChange(fact);
    const clients = clientsLoading(fact).length;
    let differsByGroup: boolean | undefined;
    forEachCohort(installation, (group, platform, count) => {
      const transition = byGroup.get(group)?.[platform];
      if (!transition) return;
      installations += count * clients;
      if (transition.changed && (!isTouched || transition.changed.length === 0)) return;
      differsByGroup ??= mayDifferByGroup(fact);
      const judging = (!differsByGroup && transition.like?.transition) || transition;
      const list = candidates.get(judging) ?? [];
      candidates.set(judging, list);
      const last = list.at(-1);
      if (last?.installation !== installation)
        return void list.push({ installation, transitions: [transition], count });
      last.count += count;
      if (!last.transitions.includes(transition)) last.transitions.push(transition);
    });
  }

  for (const server of (await readFleet(db)).census.servers.values()) {
    if (shouldPause()) await setImmediate();
    for (const installation of server.installations) if (isAtStake(installation.fact)) consider(installation);
  }
  return { candidates, installations };
}

/** Runs each client's evaluator on the files before and after. */
export async function findEffects(
  db: Database,
  plan: Plan,
): Promise<{ effects: Effect[]; installations: number }> {
  if (plan.steps.length === 0) return { effects: [], installations: 0 };
  const { candidates, installations } = await findCandidates(db, await findTransitions(plan.steps));
  const effects: Effect[][] = [];
  for (const [transition, list] of candidates) effects.push(await judgeCandidates(plan, transition, list));
  return { effects: effects.flat(), installations };
}
