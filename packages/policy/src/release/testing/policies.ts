import type { ClientId, GroupPolicy, Platform, Rule, RuleInput } from "@ambit/schema";
import { compilePolicy } from "../compile.ts";
import { EMPTY_POLICY } from "../empty-policy.ts";
import { createJudge } from "../judge.ts";

export const DIGEST = `sha256:${"ab".repeat(32)}`;

type Extra = Partial<RuleInput>;

function ruleFor(action: RuleInput["action"], launch: string | string[], extra: Extra): RuleInput {
  const matcher = typeof launch === "string" ? { serverUrl: launch } : { serverCommand: launch };
  return { action, ...matcher, reason: "reviewed", ...extra };
}

export function allow(launch: string | string[], extra: Extra = {}) {
  return ruleFor("allow", launch, extra);
}

export function deny(launch: string | string[], extra: Extra = {}) {
  return ruleFor("deny", launch, extra);
}

/** Rules get the ids r0, r1 and so on. */
export function groupPolicy(inputs: RuleInput[], overrides: Partial<GroupPolicy> = {}): GroupPolicy {
  const rules: Rule[] = inputs.map((input, index) => ({ ...input, id: `r${index}` }));
  return { ...EMPTY_POLICY, mode: "allowlist", restrictsPlugins: true, rules, ...overrides };
}

export function release(
  inputs: RuleInput[],
  overrides: Partial<GroupPolicy> = {},
  platform: Platform = "linux",
) {
  const policy = groupPolicy(inputs, overrides);
  const compiled = compilePolicy(policy, platform);
  const judge = createJudge(compiled.files, policy.rules, platform);
  function file(client: ClientId, name?: string) {
    return compiled.files.find((each) => each.client === client && (!name || each.file === name));
  }
  return {
    ...compiled,
    rules: policy.rules,
    file,
    json: (client: ClientId, name?: string) => JSON.parse(file(client, name)?.content ?? "null"),
    notesOn: (client: ClientId, ruleId?: string) =>
      compiled.notes
        .filter((note) => note.client === client && note.ruleId === ruleId)
        .map((note) => `${note.enforcement}: ${note.message}`)
        .join("\n"),
    judge: (client: ClientId, launch: string | string[], name = "mine") =>
      judge({ client, name, ...(typeof launch === "string" ? { url: launch } : { command: launch }) }),
  };
}
