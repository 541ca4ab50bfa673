import type { Rule } from "@ambit/schema";
import type { Emitted } from "./types.ts";

export type Note = Emitted["notes"][number];

/** The client enforces something other than the rule as written. */
export function enforcedNote(message: string, rule?: Rule): Note {
  return { ruleId: rule?.id, enforcement: "enforced by client", message };
}

export function detectedNote(message: string, rule?: Rule): Note {
  return { ruleId: rule?.id, enforcement: "detected only", message };
}

export function leftOutNote(why: string, rule: Rule): Note {
  return enforcedNote(`Left out, so it stays blocked in this client: ${why}.`, rule);
}
