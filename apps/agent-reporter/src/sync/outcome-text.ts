import { type Proof, proofStates } from "@ambit/schema";
import type { Change } from "../deliver/plan.ts";
import { deviceExitCodes } from "../state/exit-codes.ts";
import type { Outcome } from "./sync.ts";

const results: Record<number, string> = {
  [deviceExitCodes.ok]: "ok",
  [deviceExitCodes.notEnrolled]: "not-enrolled",
  [deviceExitCodes.serviceFailed]: "service-failed",
  [deviceExitCodes.releaseRefused]: "release-refused",
  [deviceExitCodes.notDelivered]: "not-delivered",
  [deviceExitCodes.busy]: "busy",
};

const verbs: Record<Change["action"], [done: string, planned: string]> = {
  create: ["Created", "Would create"],
  update: ["Updated", "Would update"],
  repair: ["Repaired", "Would repair"],
  remove: ["Removed", "Would remove"],
  leave: ["Left someone else's", "Would leave someone else's"],
};

export function exitCodeOf({ faults }: Outcome): number {
  return faults[0]?.exitCode ?? deviceExitCodes.ok;
}

function policyWords(proof: Proof | undefined): string {
  const present = proofStates.filter((state) => proof?.clients.some((entry) => entry.state === state));
  const amiss = present.filter((state) => state !== "in force");
  return (amiss.length > 0 ? amiss : present).join(",").replaceAll(" ", "-") || "none";
}

/** The same text for the same state, with no time or count in it, so that an MDM can group devices by it. */
export function statusLine(outcome: Outcome): string {
  const { release, proof } = outcome;
  const result = results[exitCodeOf(outcome)] ?? "failed";
  return `sync=${result} release=${release?.number ?? "none"} group=${release?.group ?? "none"} policy=${policyWords(proof)}`;
}

export function changeLine({ action, path }: Change, isPlanned: boolean): string {
  return `${verbs[action][isPlanned ? 1 : 0]} ${path}`;
}
