import { isDeepStrictEqual } from "node:util";
import { formatLaunch, launchKey, rememberLast } from "@ambit/launch/identity";
import {
  createJudge,
  createRuleFinder,
  type GroupJudge,
  isStopped,
  type Judgement,
  releasedName,
  type ServerInUse,
} from "@ambit/policy/release";
import { isGuarded } from "@ambit/policy/rules";
import type { ClientId, GuardPolicy, ImpactEffect, Platform, Rule } from "@ambit/schema";
import { serversInClients } from "../../fleet/inventory/identified.ts";
import type { Entry } from "../../fleet/inventory/tables.ts";
import { giveWay } from "../../platform/give-way.ts";
import type { HeldLaunch, Holding } from "../holdings/held.ts";
import { alikeSteps } from "../holdings/reach.ts";
import type { Plan, Step } from "../plan/plan.ts";
import type { Version } from "../stored/builds.ts";
import { makeJudge } from "../stored/judges.ts";
import { deniesAmong, type ScopedPolicy } from "../stored/policies.ts";
import type { Texts } from "../stored/texts.ts";

const WITHDRAWN: Judgement = {
  verdict: "blocked",
  reason: "It is no longer provided, and their own config lacks it",
  enforced: true,
};

const AS_WRITTEN = "The guard no longer changes how it starts";
const REPLACED = {
  effect: "changes",
  enforced: true,
  reason: "The release's definition loads in place of theirs, without their own variables and headers",
} as const;

interface Change {
  effect: ImpactEffect;
  enforced: boolean;
  reason: string;
  /** The rule that decides the launch from now on. */
  ruleId?: string;
  /** The deny that still covers the launch, and that its client stops enforcing. */
  lostDeny?: Rule;
}

/** What a release does to a holding in one client. */
export interface Effect extends Change {
  client: ClientId;
  holding: Holding;
}

/** A server that only the last release's files defined goes with them, though nothing blocks it. */
function isWithdrawn({ scope }: Entry, was: Judgement, now: Judgement): boolean {
  return scope === "managed" && was.isProvided === true && !now.isProvided && !isStopped(now);
}

/** The server still loads, but from the release's definition, which has none of the person's own values. */
function isReplaced({ scope, envNames, headerNames }: Entry, was: Judgement, now: Judgement): boolean {
  return (
    scope !== "managed" &&
    envNames.length + headerNames.length > 0 &&
    !was.isProvided &&
    now.isProvided === true
  );
}

function changeOf(
  was: Judgement,
  now: Judgement,
  entry: Entry,
  guardedRules: Set<string>,
): Change | undefined {
  const { verdict, reason, ruleId = "", changeAtStart } = now;
  const loss = guardedRules.has(ruleId) ? "switches" : "loses";
  if (isStopped(was) !== isStopped(now))
    return { effect: isStopped(now) ? loss : "gains", enforced: true, reason, ruleId };
  if (was.verdict !== verdict)
    return { effect: verdict === "blocked" ? loss : "gains", enforced: false, reason, ruleId };
  if (verdict === "allowed" && was.changeAtStart !== changeAtStart)
    return { effect: "changes", enforced: true, reason: changeAtStart ?? AS_WRITTEN };
  return isReplaced(entry, was, now) ? REPLACED : undefined;
}

function hasSameRules(one: ScopedPolicy, other: ScopedPolicy): boolean {
  return isDeepStrictEqual([one.rules, one.acceptances], [other.rules, other.acceptances]);
}

/** By name, the servers for which `ambit guard NAME` will start something else, or check it less. */
async function changesBehindGuard(
  texts: Texts,
  { before, after }: Step,
  platform: Platform,
): Promise<Map<string, Change>> {
  async function serversOf(version: Version | undefined): Promise<GuardPolicy["servers"]> {
    return version ? (await texts.readJson<GuardPolicy>(version.build.outputs[platform].guard)).servers : [];
  }
  const earlier = new Map((await serversOf(before)).map((server) => [server.name, server]));
  const changes = new Map<string, Change>();
  for (const now of await serversOf(after)) {
    const was = earlier.get(now.name) ?? now;
    const unchecked = was.artifactDigest && !now.artifactDigest ? ", and no longer checks a digest" : "";
    const reason = `The guard starts ${formatLaunch(now)}${unchecked}`;
    if (unchecked || launchKey(was) !== launchKey(now))
      changes.set(now.name, { effect: "changes", enforced: true, reason });
  }
  return changes;
}

/** Runs a client's evaluator on the files before and after. */
type Comparer = (server: ServerInUse, holding: Holding) => Change | undefined;

async function createComparer({ texts }: Plan, step: Step, platform: Platform): Promise<Comparer> {
  const { before: was, after: now } = step;
  // Where only settings change, both sides have one answer from the rules.
  const findRule =
    was && hasSameRules(was.policy, now.policy)
      ? rememberLast(createRuleFinder(now.policy.rules, platform, now.policy.acceptances))
      : undefined;
  const before: GroupJudge = was
    ? await makeJudge(texts, was.build, platform, findRule)
    : createJudge([], [], platform);
  const after = await makeJudge(texts, now.build, platform, findRule);
  const guardedRules = new Set(step.after.policy.rules.filter(isGuarded).map(({ id }) => id));
  // Whoever changes the mode has chosen what clients can enforce.
  const denies = new Map(
    was?.policy.mode === now.policy.mode ? deniesAmong(now.policy.rules).map((deny) => [deny.id, deny]) : [],
  );
  const restarted = await changesBehindGuard(texts, step, platform);
  return (server, { entry, situation: { others, abilities } }) => {
    const [was, now] = [before(server, others, abilities), after(server, others, abilities)];
    const change = changeOf(was, isWithdrawn(entry, was, now) ? WITHDRAWN : now, entry, guardedRules);
    const deny = denies.get(now.ruleId ?? "");
    if (change?.effect === "gains" && change.enforced && deny) return { ...change, lostDeny: deny };
    return (
      change ??
      (entry.guard && now.verdict === "allowed" ? restarted.get(releasedName(server) ?? "") : undefined)
    );
  };
}

interface Transition {
  step: Step;
  comparers: Partial<Record<Platform, Comparer>>;
}

/** Gives a function that says what a plan does to those who have a launch. Groups that change alike share their judges. */
export function createEffectFinder(plan: Plan): (held: HeldLaunch) => Promise<Effect[]> {
  const judged = new Map<string, Transition>();
  for (const steps of alikeSteps(plan)) {
    const shared = { step: steps[0], comparers: {} };
    for (const { name } of steps) judged.set(name, shared);
  }

  return async ({ launch, holdings }) => {
    const effects: Effect[] = [];
    for (const holding of holdings) {
      await giveWay();
      const { entry, situation } = holding;
      const { step, comparers } = judged.get(situation.group) as Transition;
      const compare = (comparers[entry.platform] ??= await createComparer(plan, step, entry.platform));
      for (const server of serversInClients(launch, entry)) {
        const change = compare(server, holding);
        if (change) effects.push({ holding, client: server.client, ...change });
      }
    }
    return effects;
  };
}
