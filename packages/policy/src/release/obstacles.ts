// A rule may cover a launch that its client's files cannot hold, so that no new release would let it load.
import type { Delivery, Platform } from "@ambit/schema";
import type { ClientVerdict } from "../clients/verdicts.ts";
import { holdsLogin } from "../rules/logins.ts";
import type { WiredPolicy } from "./automatic-guard.ts";
import { createDeviceEvaluator, type DeviceEvaluator } from "./device-evaluator.ts";
import type { RuleFinder } from "./rule-finder.ts";
import type { ServerInUse } from "./spell-out.ts";

export interface Obstacle {
  reason: string;
  fix: string;
}

const HOLDS_LOGIN = {
  reason: "A rule covers it, but it has a login written in it, which the whole group's files may not hold",
  fix: "Move the user name and password to the entry's env or headers, and ask for a new release, or ask for reporter delivery.",
};
const NOT_FOR_THE_GROUP = {
  reason: "A rule covers it, but this client cannot take this launch from files that the whole group shares",
  fix: "Ask for reporter delivery, under which each device lists its own launches. If the launch suits everyone, the rule can provide it instead.",
};
const NOT_IN_THIS_CLIENT = {
  reason: "A rule covers it, but this client's files cannot hold this launch",
  fix: "Start it without paths or variables, or use it in another client.",
};

/** For launches that a server rule allows. It spells each out alone, as an enforcing release would, and asks the client's evaluator. */
export function createObstacleFinder(
  policy: WiredPolicy,
  platform: Platform,
  findRule: RuleFinder,
): (server: ServerInUse) => Obstacle | undefined {
  const mode = policy.mode === "monitor" ? "allowlist" : policy.mode;
  const evaluators: Partial<Record<Delivery, DeviceEvaluator>> = {};

  function refusalUnder(delivery: Delivery, server: ServerInUse): ClientVerdict | undefined {
    evaluators[delivery] ??= createDeviceEvaluator({ ...policy, mode, delivery }, platform, findRule);
    const verdict = evaluators[delivery](server, []);
    return verdict?.verdict === "blocked" ? verdict : undefined;
  }

  return (server) => {
    const refusal = refusalUnder(policy.delivery, server);
    if (!refusal) return undefined;
    if (refusal.fix) return { reason: refusal.reason, fix: refusal.fix };
    if (refusalUnder("reporter", server)) return NOT_IN_THIS_CLIENT;
    return holdsLogin(server) ? HOLDS_LOGIN : NOT_FOR_THE_GROUP;
  };
}
