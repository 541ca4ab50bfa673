import type { CoverageNote, GroupPolicy, GuardPolicy, Platform, PolicyFile } from "@ambit/schema";
import { policyClients } from "../clients/list.ts";
import { detectedNote, enforcedNote, type Note } from "../clients/notes.ts";
import type { EmitInput } from "../clients/types.ts";
import { probeFor } from "../rules/launch-index.ts";
import { artifactDigestOf, indexRules, NO_VARIABLES } from "../rules/matching.ts";
import { usableName } from "../rules/names.ts";
import { planRules } from "../rules/plan.ts";
import { guardPolicyOf } from "./guard-policy.ts";

export interface CompiledPolicy {
  files: PolicyFile[];
  notes: CoverageNote[];
  guard: GuardPolicy;
}

/** Deterministic. The rules are the group's own, unexpired and oldest first. */
export function compilePolicy(policy: GroupPolicy, platform: Platform): CompiledPolicy {
  const { mode, hardening } = policy;
  const input = {
    ...planRules(policy.rules, platform, policy.reporterPaths[platform]),
    mode,
    hardening,
    platform,
  };
  const emitted = policyClients.map((client) => ({ client: client.id, ...client.emit(input) }));
  return {
    files: emitted.flatMap(({ client, files }) => files.map((file) => ({ client, ...file }))),
    notes: [
      // They hold for every client. A note needs one, and Claude Code's is the meaning that the others translate.
      ...ruleNotes(input).map((note) => ({ client: "claude-code" as const, ...note })),
      ...emitted.flatMap(({ client, notes }) => notes.map((note) => ({ client, ...note }))),
    ],
    guard: guardPolicyOf(policy, input.approvals),
  };
}

function ruleNotes({ approvals, overruled, mode }: EmitInput): Note[] {
  const unguarded = approvals.filter(({ guarded }) => !guarded).map(({ rule }) => rule);
  const findUnguarded = indexRules(unguarded, "allow");
  const notes = overruled.map(({ rule }) =>
    enforcedNote("A deny covers this launch, and a deny wins.", rule),
  );
  for (const { rule, name, guarded } of approvals) {
    if (rule.name !== undefined && name !== usableName(rule.name)) {
      notes.push(enforcedNote(`It is called ${name}, since an older rule has its name.`, rule));
    }
    if (guarded && (mode === "monitor" || findUnguarded(probeFor(guarded, NO_VARIABLES)))) {
      const why = mode === "monitor" ? "Monitor mode" : "Another rule";
      notes.push(detectedNote(`${why} also lets every client start this server without the guard.`, rule));
    } else if (guarded) {
      const message = `Every client must start it as: ambit guard ${name}`;
      notes.push({ ruleId: rule.id, enforcement: "enforced by guard", message });
    } else if (artifactDigestOf(rule) ?? rule.toolsDigest) {
      notes.push(detectedNote("No client checks a digest, and the guard is off for this rule.", rule));
    }
    if (!guarded && (rule.tools?.deny?.length || rule.tools?.ask?.length)) {
      const message =
        "Tool choices go by the server's name. Claude Code takes them all, Gemini CLI and Qwen Code the denies, and other clients none. The guard enforces denies everywhere.";
      notes.push(enforcedNote(message, rule));
    }
  }
  return notes;
}
