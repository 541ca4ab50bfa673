import type { Launch, Platform } from "@ambit/schema";
import { patternOf } from "../../rules/url-pattern.ts";
import { jsonText, sortedSet } from "../files.ts";
import { argumentRegex, urlRegex } from "../launch-regex.ts";
import { detectedNote } from "../notes.ts";
import { editorConfig } from "../server-entries.ts";
import type { EmitInput, Emitted, PolicyClient } from "../types.ts";
import { usesIn } from "../uses.ts";
import { allowlistWithoutDenied } from "../without-denylist.ts";
import { windsurfHooks } from "./hooks.ts";

export const windsurf: PolicyClient = {
  id: "windsurf",
  coverage: {
    matchesOn: "Name, and a regex for each argument, once the list is pasted",
    allowlist: "detected only",
    denylist: "detected only",
    delivery: "A list to paste into Windsurf's team settings",
    checked: "Not checked",
  },
  config: (name, definition) => editorConfig(name, definition),
  emit,
  hooks: windsurfHooks,
};

function emit(input: EmitInput): Emitted {
  const { approvals, notes } = allowlistWithoutDenied("windsurf", input);
  // Windsurf reads an empty list as no restriction.
  if (approvals.length === 0) return { files: [], notes };
  const inUse = new Map<string | undefined, Set<string>>();
  for (const { ruleId, name } of usesIn("windsurf", input))
    inUse.set(ruleId, (inUse.get(ruleId) ?? new Set<string>()).add(name));
  const entries = approvals.flatMap(({ name, rule, launch }) => {
    const config = configFor(launch, input.platform);
    return [name, ...(rule.aliases ?? []), ...(inUse.get(rule.id) ?? [])].map((serverId) => ({
      serverId,
      config,
    }));
  });
  for (const { rule, hasVariable } of approvals) {
    if (!hasVariable) continue;
    notes.push(
      detectedNote(
        "In the list, the home stands for any account's, and another variable for any value.",
        rule,
      ),
    );
  }
  notes.push(
    detectedNote(
      "Paste each entry of allowlist.json into Windsurf's team settings. Ambit cannot see whether it is there.",
    ),
  );
  return { files: [{ file: "allowlist.json", content: jsonText(sortedSet(entries)) }], notes };
}

function configFor({ command, url }: Launch, platform: Platform): object {
  const pattern = patternOf(url);
  if (pattern) return { serverUrl: urlRegex(pattern) };
  const [program, ...args] = (command ?? []).map((part) => argumentRegex(part, platform));
  return { command: program, args };
}
