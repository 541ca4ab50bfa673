import type { CheckState, ReachItem, Skill } from "@ambit/schema";
import type { Tone } from "../kit/badge.tsx";
import { count } from "../kit/format.ts";

export const checkLabels: Record<CheckState, string> = {
  pass: "Passes",
  fail: "Fails",
  unknown: "Cannot be measured",
};

export function reachTone({ needed, closedBy }: ReachItem): Tone {
  if (closedBy) return "good";
  return needed ? "neutral" : "bad";
}

export function reachNote({ needed, closedBy }: ReachItem): string {
  if (closedBy) return `Closed by ${closedBy}`;
  return needed ? "Needed" : "Open and not needed";
}

export function skillUses(
  skill: Pick<Skill, "usesShell" | "scripts" | "grantedTools" | "hosts" | "secretNames">,
): string[] {
  return [
    ...(skill.usesShell ? ["shell"] : []),
    ...(skill.scripts.length > 0 ? [count(skill.scripts.length, "script")] : []),
    ...skill.grantedTools,
    ...skill.hosts,
    ...skill.secretNames,
  ];
}
