import { rememberLast } from "@ambit/launch/identity";
import type { Platform, PolicyFile } from "@ambit/schema";
import { policyClient } from "../clients/list.ts";
import {
  canEnforceByHook,
  hasAutomaticGuard,
  refusalOf,
  type Start,
  startOf,
  type WiredPolicy,
} from "./automatic-guard.ts";
import { compilePolicy } from "./compile.ts";
import { createDeviceEvaluator } from "./device-evaluator.ts";
import { createEvaluator, type Judgement, judgeByFiles, judgementOf } from "./judge.ts";
import { createRuleFinder, type RuleFinder } from "./rule-finder.ts";
import type { ServerInUse } from "./spell-out.ts";

/** `others` are the device's other servers, where the caller knows them. One with the same name can matter. */
export type GroupJudge = (server: ServerInUse, others?: readonly ServerInUse[]) => Judgement;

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
  if (delivery === "mdm") return judgeByFiles(files, platform, findInRules);
  const findRule: RuleFinder = rememberLast(findInRules);
  const evaluate = createEvaluator(files, platform);
  let evaluateOnDevice: ReturnType<typeof createDeviceEvaluator> | undefined;

  return (server, others = []) => {
    const ruling = findRule(server);
    const shouldLoad = ruling?.kind === "allowed" || (mode === "monitor" && ruling?.kind !== "denied");
    const namesakes = others.filter(
      (other) => other !== server && other.name.toLowerCase() === server.name.toLowerCase(),
    );
    const released = evaluate(server);
    // Spelling out only brings a client nearer to the rules, so where it agrees already there is nothing to work out.
    const agrees = namesakes.length === 0 && (released?.verdict !== "blocked") === shouldLoad;
    const judgement = judgementOf(
      server,
      ruling,
      agrees
        ? released
        : (evaluateOnDevice ??= createDeviceEvaluator(policy, platform, findRule))(server, namesakes),
      mode !== "monitor",
    );
    return hasAutomaticGuard(policy, platform) && canEnforceByHook(server.client, platform)
      ? withAutomaticGuard(judgement, server, policy, findRule)
      : judgement;
  };
}

/** The service does not know how each device is wired, and takes it that all is in place. */
function withAutomaticGuard(
  judgement: Judgement,
  server: ServerInUse,
  { mode, wiring }: WiredPolicy,
  findRule: RuleFinder,
): Judgement {
  const { hooks, proof } = policyClient(server.client) ?? {};
  if (judgement.isProvided) return judgement;
  const hasPrefix = hooks?.prefix !== undefined && wiring?.hasPrefix !== false;
  const start = hasPrefix ? startOf(findRule, server) : { ruling: findRule(server), isRelayed: false };
  const ruleId = start.ruling?.rule.id;
  const refusal = refusalOf(start, mode, server.scope);
  if (refusal) {
    const own = judgement.verdict === "blocked" ? judgement : { ...refusal, ruleId };
    return { ...own, verdict: "blocked", enforced: true };
  }
  const changeAtStart = describeStart(start);
  const loadsOwn = mode !== "exclusive" || !proof?.exclusiveFile;
  if (changeAtStart && (judgement.verdict === "allowed" || loadsOwn))
    return { verdict: "allowed", reason: changeAtStart, changeAtStart, ruleId, enforced: true };
  return judgement.verdict === "allowed" ? { ...judgement, enforced: true } : judgement;
}

function describeStart({ pinned, isRelayed }: Start): string | undefined {
  const what = pinned ? `version ${pinned.version}` : "it";
  if (isRelayed) return `The guard starts ${what} under the rule's digest, sandbox and pins`;
  return pinned && `The guard starts ${what}`;
}
