import { setImmediate } from "node:timers/promises";
import type { Judge, Judgement } from "@ambit/policy/release";
import { isGuarded } from "@ambit/policy/rules";
import { type ClientId, type ImpactEffect, type Platform, platforms } from "@ambit/schema";
import { type Counted, forEachCohort } from "../inventory/counted.ts";
import type { InstallationFact } from "../inventory/fact.ts";
import { readFleet } from "../inventory/fleet.ts";
import type { Database } from "../platform/database.ts";
import { judgeOf } from "./judges.ts";
import type { Plan, Step } from "./plan.ts";
import { EMPTY_POLICY } from "./policies.ts";
import { changedRules, mayBeTouchedBy, type PlacedRule } from "./touched.ts";

/** How long the work may hold up check-ins at a stretch. */
const SLICE_MS = 10;
const NO_POLICY: Judgement = { verdict: "allowed", reason: "There is no release", enforced: false };

/** The groups that go from one policy to another, on one platform. */
export interface Transition {
  step: Step;
  platform: Platform;
  groups: string[];
}

/** What a transition does to one kind of installation in one client. */
export interface Effect {
  effect: ImpactEffect;
  enforced: boolean;
  reason: string;
  client: ClientId;
  installation: Counted<InstallationFact>;
  transition: Transition;
  /** How many installations that is. */
  count: number;
}

interface Work extends Transition {
  candidates: { installation: Counted<InstallationFact>; count: number }[];
  /** Undefined where every installation must be judged. */
  changed: PlacedRule[] | undefined;
}

/** By group and platform. Groups with the same policy before and after share one. */
async function findTransitions(steps: Step[]): Promise<Map<string, Record<Platform, Work>>> {
  const distinct = new Map<string, Record<Platform, Work>>();
  const byGroup = new Map<string, Record<Platform, Work>>();
  for (const step of steps) {
    const { name, before, after } = step;
    const key = [before?.build.policy, before?.build.builtBy, after.build.policy].join(" ");
    const works = distinct.get(key) ?? ({} as Record<Platform, Work>);
    for (const platform of platforms) {
      await setImmediate();
      const isSameCompiler = !before || before.build.builtBy === after.build.builtBy;
      works[platform] ??= {
        step,
        platform,
        groups: [],
        candidates: [],
        changed: isSameCompiler
          ? changedRules(before?.policy ?? EMPTY_POLICY, after.policy, platform)
          : undefined,
      };
      works[platform].groups.push(name);
    }
    distinct.set(key, works);
    byGroup.set(name, works);
  }
  return byGroup;
}

function isStopped({ verdict, enforced }: Judgement): boolean {
  return verdict === "blocked" && enforced;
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

async function judgeCandidates({ texts }: Plan, transition: Work, found: Effect[]): Promise<void> {
  const { step, platform, candidates } = transition;
  if (candidates.length === 0) return;
  const before: Judge = step.before ? await judgeOf(texts, step.before.build, platform) : () => NO_POLICY;
  await setImmediate();
  const after = await judgeOf(texts, step.after.build, platform);
  const guardedRules = new Set<string | undefined>(
    step.after.policy.rules.filter(isGuarded).map(({ id }) => id),
  );
  const shouldPause = createPacer();
  for (const { installation, count } of candidates) {
    if (shouldPause()) await setImmediate();
    const { fact } = installation;
    for (const client of [fact.client, ...(fact.alsoLoadedBy ?? [])]) {
      const subject = client === fact.client ? fact : { ...fact, client };
      const now = after(subject);
      const effect = effectOf(before(subject), now, guardedRules);
      if (effect) found.push({ ...effect, reason: now.reason, client, installation, transition, count });
    }
  }
}

/** Runs each client's evaluator on the files before and after. `installations` counts all that the groups have. */
export async function findEffects(
  db: Database,
  plan: Plan,
): Promise<{ effects: Effect[]; installations: number }> {
  const effects: Effect[] = [];
  let installations = 0;
  if (plan.steps.length === 0) return { effects, installations };
  const byGroup = await findTransitions(plan.steps);
  const works = new Set([...byGroup.values()].flatMap((ofGroup) => Object.values(ofGroup)));
  const mayBeTouched = mayBeTouchedBy([...works].flatMap(({ changed }) => changed ?? []));
  const shouldPause = createPacer();
  for (const server of [...(await readFleet(db)).census.servers.values()]) {
    if (shouldPause()) await setImmediate();
    for (const installation of server.installations) {
      if (installation.fact.state !== "active") continue;
      const clients = 1 + (installation.fact.alsoLoadedBy?.length ?? 0);
      const isTouched = mayBeTouched(installation.fact);
      forEachCohort(installation, (group, platform, count) => {
        const work = byGroup.get(group)?.[platform];
        if (!work) return;
        installations += count * clients;
        if (work.changed && (!isTouched || work.changed.length === 0)) return;
        const last = work.candidates.at(-1);
        if (last?.installation === installation) last.count += count;
        else work.candidates.push({ installation, count });
      });
    }
  }
  for (const work of works) await judgeCandidates(plan, work, effects);
  return { effects, installations };
}
