import type { ClientId, CoverageNote, GroupPolicy, GuardPolicy, Platform, PolicyFile } from "@ambit/schema";
import { clientLabels } from "@ambit/schema";
import { policyClients, referenceClient } from "../clients/list.ts";
import { detectedNote, enforcedNote, type Note } from "../clients/notes.ts";
import type { EmitInput, Emitted } from "../clients/types.ts";
import { probeFor } from "../rules/launch-index.ts";
import { artifactDigestOf, indexRules, matcherOf, NO_VARIABLES } from "../rules/matching.ts";
import { usableName } from "../rules/names.ts";
import { appliesTo, planRules, type RulePlan } from "../rules/plan.ts";
import { isServerRule } from "../server-rules/server-rule.ts";
import { hasAutomaticGuard, type WiredPolicy } from "./automatic-guard.ts";
import { guardPolicyOf } from "./guard-policy.ts";
import { withSpellings } from "./with-spellings.ts";

export interface CompiledPolicy {
  files: PolicyFile[];
  notes: CoverageNote[];
  guard: GuardPolicy;
}

/** Deterministic. The rules are the group's own, unexpired and oldest first. */
export function compilePolicy(policy: WiredPolicy, platform: Platform): CompiledPolicy {
  const steps = createCompiler(policy)(platform);
  let step = steps.next();
  while (!step.done) step = steps.next();
  return step.value;
}

/** It yields between its steps, so that a service can do other work in between. */
export function createCompiler(policy: WiredPolicy): (platform: Platform) => Generator<void, CompiledPolicy> {
  return function* compile(platform) {
    const plan = planRules(policy.rules, platform, policy.reporterPaths[platform]);
    yield;
    const spellings = policy.spellings?.[platform];
    const input = { ...settingsOf(policy, platform), ...(spellings ? withSpellings(plan, spellings) : plan) };
    const byClient: (Emitted & { client: ClientId })[] = [];
    for (const client of policyClients) {
      yield;
      byClient.push({ client: client.id, ...client.emit(input) });
    }
    return assemble(policy, input, byClient);
  };
}

export function settingsOf(
  { mode, delivery, hardening, rules, restrictsPlugins, wiring }: WiredPolicy,
  platform: Platform,
): Omit<EmitInput, keyof RulePlan> {
  const allowsElsewhere = rules.some(
    (rule) => rule.action === "allow" && (isServerRule(rule) || !appliesTo(rule, platform)),
  );
  return { mode, delivery, hardening, platform, allowsElsewhere, restrictsPlugins, wiring };
}

function assemble(
  policy: GroupPolicy,
  input: EmitInput,
  emitted: (Emitted & { client: ClientId })[],
): CompiledPolicy {
  const isAutomatic = hasAutomaticGuard(policy, input.platform);
  return {
    files: emitted.flatMap(({ client, files }) => files.map((file) => ({ client, ...file }))),
    notes: [
      // They hold for every client, but a note needs one.
      ...notesFor(referenceClient.id, ruleNotes(input, isAutomatic)),
      ...(isAutomatic ? hookNotes() : []),
      ...emitted.flatMap(({ client, notes }) => notesFor(client, notes)),
    ],
    guard: guardPolicyOf(policy, input.approvals),
  };
}

function notesFor(client: ClientId, notes: Note[]): CoverageNote[] {
  // A server rule's launches often earn the same note.
  const distinct = new Map(notes.map((note) => [`${note.ruleId} ${note.message}`, note]));
  return Array.from(distinct.values(), ({ ruleId, enforcement, message }) => ({
    client,
    ruleId,
    enforcement,
    message,
  }));
}

function hookNotes(): CoverageNote[] {
  return policyClients.flatMap(({ id, hooks }): CoverageNote[] => {
    if (!hooks) return [];
    const checks = `The automatic guard checks ${hooks.enforces.replace(/^./, (first) => first.toLowerCase())}, on each device where \`ambit install\` has run.`;
    return [
      { client: id, enforcement: "enforced by guard", message: checks },
      ...(hooks.loophole ? [{ client: id, ...detectedNote(hooks.loophole) }] : []),
    ];
  });
}

function ruleNotes({ approvals, overruled, mode }: EmitInput, isAutomatic: boolean): Note[] {
  const unguarded = approvals
    .filter(({ guarded }) => !guarded)
    .map(({ rule, launch }) => ({ action: rule.action, ...matcherOf(launch) }));
  const findUnguarded = indexRules(unguarded.length < approvals.length ? unguarded : [], "allow");
  const notes = overruled.map(({ approval }) =>
    enforcedNote("A deny covers this launch, and a deny wins.", approval.rule),
  );
  for (const { rule, name, guarded } of approvals) {
    if (rule.name !== undefined && name !== rule.name && name !== usableName(rule.name)) {
      notes.push(enforcedNote(`It is called ${name}, since an older rule has its name.`, rule));
    }
    const isAllowedBare = guarded && findUnguarded(probeFor(guarded, NO_VARIABLES));
    const others =
      isAutomatic && guarded?.command && !isAllowedBare ? ` but ${clientLabels[referenceClient.id]}` : "";
    if (guarded && (mode === "monitor" || isAllowedBare)) {
      const why = mode === "monitor" ? "Monitor mode" : "Another rule";
      notes.push(
        detectedNote(`${why} also lets every client${others} start this server without the guard.`, rule),
      );
    } else if (guarded) {
      const message = `Every client${others} must start it as: ambit guard ${name}`;
      notes.push({ ruleId: rule.id, enforcement: "enforced by guard", message });
    } else if (artifactDigestOf(rule) ?? rule.toolsDigest) {
      notes.push(detectedNote("No client checks a digest, and the guard is off for this rule.", rule));
    }
    if (!guarded && !isAutomatic && (rule.tools?.deny?.length || rule.tools?.ask?.length)) {
      const message =
        "Tool choices go by the server's name. Claude Code takes them all, Gemini CLI and Qwen Code the denies, and other clients none. The guard enforces denies everywhere.";
      notes.push(enforcedNote(message, rule));
    }
  }
  return notes;
}
