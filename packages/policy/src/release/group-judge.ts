import { rememberLast } from "@ambit/launch/identity";
import type { Mode, Platform, PolicyFile, Proof } from "@ambit/schema";
import { policyClient } from "../clients/list.ts";
import { type ClientVerdict, UNLISTED } from "../clients/verdicts.ts";
import type { Wiring } from "../hooks/index.ts";
import { rememberByObject } from "../rules/remember.ts";
import { isServerRule } from "../server-rules/server-rule.ts";
import {
  hasAutomaticGuard,
  refusalOf,
  type Start,
  startOf,
  type WiredPolicy,
  wiringOf,
} from "./automatic-guard.ts";
import { compilePolicy } from "./compile.ts";
import { createDeviceEvaluator, type DeviceEvaluator } from "./device-evaluator.ts";
import { createEvaluator, isStopped, type Judgement, judgementOf } from "./judge.ts";
import { createObstacleFinder, type Obstacle } from "./obstacles.ts";
import { rivalsOf } from "./rivals.ts";
import { createRuleFinder, type RuleFinder } from "./rule-finder.ts";
import type { ServerInUse } from "./spell-out.ts";

/** What a device has said of itself. It is taken to be able to do whatever it has not said that it cannot. */
export interface Abilities {
  /** False for a reporter of version 0.1.0, which installs a release's files as they are. */
  canSpell?: boolean;
  automaticGuard?: Proof["automaticGuard"];
  clients?: Proof["clients"];
}

export interface GroupJudgement extends Judgement {
  /** Only a hook enforces it, which refuses the server's calls once the client has started it. */
  stillStarts?: true;
}

/** `others` are the device's servers, where the caller knows them. Only its rivals matter. */
export type GroupJudge = (
  server: ServerInUse,
  others?: readonly ServerInUse[],
  device?: Abilities,
) => GroupJudgement;

const RENAME_OR_RELEASE = "Ask for a new release. If another launch has its name, rename yours first.";
const SHARES_NAME = {
  reason: "Another launch on this device has the same name, and this client takes one for each name",
  fix: "Give one of them another name.",
};
const SHARES_COMMAND = {
  reason:
    "A denied server on this device starts with the same command, and this client cannot tell them apart",
  fix: "Start yours by its full path, or rename or remove the denied one.",
};
const OLD_REPORTER = {
  reason: "A rule covers it, but the device's reporter is too old to list this launch",
  fix: "Ask for the reporter to be upgraded.",
};

/**
 * What a device of the group does with a server once it has synced. Under `mdm` delivery the release's files decide.
 * Under `reporter` the device spells the rules out for that server, and so does this.
 */
export function createGroupJudge(
  policy: WiredPolicy,
  platform: Platform,
  files: PolicyFile[] = compilePolicy(policy, platform).files,
  findInRules: RuleFinder = createRuleFinder(policy.rules, platform, policy.acceptances),
): GroupJudge {
  const { mode, delivery } = policy;
  const findRule: RuleFinder = rememberLast(findInRules);
  const evaluate = createEvaluator(files, platform);
  const findObstacle = createObstacleFinder(policy, platform, findRule);
  let evaluateOnDevice: DeviceEvaluator | undefined;

  function judgeBy(server: ServerInUse, verdict: ClientVerdict | undefined): Judgement {
    const ruling = findRule(server);
    const judgement = judgementOf(server, ruling, verdict, mode !== "monitor");
    const isCovered = mode !== "monitor" && ruling?.kind === "allowed" && isServerRule(ruling.rule);
    const isUnlisted =
      verdict === UNLISTED || (verdict?.verdict === "blocked" && policyClient(server.client)?.goesByName);
    return isCovered && isUnlisted
      ? { fix: RENAME_OR_RELEASE, ...judgement, ...findObstacle(server) }
      : judgement;
  }

  /** Once someone's own settings have widened the allowlist, being left off it stops nothing for sure. */
  function asProved(server: ServerInUse, judgement: Judgement, { clients }: Abilities = {}): Judgement {
    const isWidened = clients?.some(({ client, state }) => client === server.client && state === "widened");
    if (!isWidened || !isStopped(judgement) || !policyClient(server.client)?.proof?.ownSettings)
      return judgement;
    evaluateOnDevice ??= createDeviceEvaluator(policy, platform, findRule);
    const verdict = delivery === "mdm" ? evaluate(server) : evaluateOnDevice(server, []);
    return { ...judgement, enforced: verdict !== UNLISTED };
  }

  if (delivery === "mdm")
    return (server, _others, device) => asProved(server, judgeBy(server, evaluate(server)), device);

  function judgeAlone(server: ServerInUse): Judgement {
    const kind = findRule(server)?.kind;
    const shouldLoad = kind === "allowed" || (mode === "monitor" && kind !== "denied");
    const released = evaluate(server);
    // Spelling out only brings a client nearer to the rules, so where it agrees already there is nothing to work out.
    return (released?.verdict !== "blocked") === shouldLoad
      ? judgeBy(server, released)
      : judgeAmong(server, []);
  }

  function judgeAmong(server: ServerInUse, rivals: ServerInUse[]): Judgement {
    evaluateOnDevice ??= createDeviceEvaluator(policy, platform, findRule);
    return judgeBy(server, evaluateOnDevice(server, rivals));
  }

  /** Where a server is blocked for what is not its own fault, that is the reason. */
  function because(cause: Obstacle, server: ServerInUse, judgement: Judgement): Judgement {
    const isItsOwnFault = judgement.verdict === "allowed" || judgeAlone(server).verdict === "blocked";
    return isItsOwnFault ? judgement : { ...judgement, ...cause };
  }

  /** Remembered, since a server is asked about once for each of its rivals. */
  const isDenied = rememberByObject((server: ServerInUse) => findInRules(server)?.kind === "denied");

  /** One for each client, and one for its plugins. It can make a client with no denylist list all of its other servers. */
  const deniedAmong = rememberByObject((others: readonly ServerInUse[]) => [
    ...new Map(
      others.filter(isDenied).map((other) => [`${other.client} ${other.scope === "plugin"}`, other]),
    ).values(),
  ]);

  function oneUndenied(namesakes: ServerInUse[] = []): ServerInUse[] {
    const found = namesakes.find((other) => !isDenied(other));
    return found ? [found] : [];
  }

  /** A client with a list of launches goes by a name only to deny what it cannot list, and only if no other server has it. */
  function namesakesThatMatter(
    server: ServerInUse,
    namesakes: ServerInUse[],
    others: readonly ServerInUse[],
  ): ServerInUse[] {
    if (!policyClient(server.client)?.goesByName) return isDenied(server) ? oneUndenied(namesakes) : [];
    return namesakes.length > 0 ? [...namesakes, ...deniedAmong(others)] : [];
  }

  function judgeOnDevice(server: ServerInUse, others: readonly ServerInUse[] | undefined): Judgement {
    const rivals = others && rivalsOf(server, others);
    if (!others || !rivals) return judgeAlone(server);
    const kind = findRule(server)?.kind;
    const twins = rivals.byCommand.filter((other) => findRule(other)?.kind !== kind);
    const named = namesakesThatMatter(server, rivals.byName, others);
    // A denied twin is stopped by its name, if that is its own.
    const theirs = twins.filter(isDenied).flatMap((twin) => oneUndenied(rivalsOf(twin, others)?.byName));
    if (twins.length + named.length === 0) return judgeAlone(server);
    return because(
      twins.some(isDenied) ? SHARES_COMMAND : SHARES_NAME,
      server,
      judgeAmong(server, [...twins, ...theirs, ...named]),
    );
  }

  return (server, others, { canSpell = true, automaticGuard, clients } = {}) => {
    if (!canSpell) return because(OLD_REPORTER, server, judgeBy(server, evaluate(server)));
    const judgement = asProved(server, judgeOnDevice(server, others), { clients });
    const wiring = hasAutomaticGuard(policy, platform) && wiringOf(server.client, platform, automaticGuard);
    return wiring
      ? withAutomaticGuard(judgement, server, { mode, wiring: policy.wiring ?? wiring }, findRule)
      : judgement;
  };
}

function withAutomaticGuard(
  judgement: Judgement,
  server: ServerInUse,
  { mode, wiring }: { mode: Mode; wiring: Wiring },
  findRule: RuleFinder,
): GroupJudgement {
  const { hooks, proof, cannotList } = policyClient(server.client) ?? {};
  if (judgement.isProvided) return judgement;
  const hasPrefix = hooks?.prefix !== undefined && wiring.hasPrefix;
  const start = hasPrefix ? startOf(findRule, server) : { ruling: findRule(server), isRelayed: false };
  const ruleId = start.ruling?.rule.id;
  const refusal = refusalOf(start, mode, server.scope);
  if (refusal) {
    const own = judgement.verdict === "blocked" ? judgement : { ...refusal, ruleId };
    const neverStarts = isStopped(judgement) || (hasPrefix && server.command !== undefined);
    return { ...own, verdict: "blocked", enforced: true, stillStarts: !neverStarts || undefined };
  }
  const changeAtStart = describeStart(start);
  const loadsOwn = (mode !== "exclusive" || !proof?.exclusiveFile) && !cannotList?.(server);
  if (changeAtStart && (judgement.verdict === "allowed" || loadsOwn))
    return { verdict: "allowed", reason: changeAtStart, changeAtStart, ruleId, enforced: true };
  return judgement.verdict === "allowed" ? { ...judgement, enforced: true } : judgement;
}

function describeStart({ pinned, isRelayed }: Start): string | undefined {
  const what = pinned ? `version ${pinned.version}` : "it";
  if (isRelayed) return `The guard starts ${what} under the rule's digest, sandbox and pins`;
  return pinned && `The guard starts ${what}`;
}
