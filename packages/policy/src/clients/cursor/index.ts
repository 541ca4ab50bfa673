import type { Launch, Platform } from "@ambit/schema";
import { isExactUrl, patternOf } from "../../rules/url-pattern.ts";
import { hasVariable } from "../../rules/variables.ts";
import { sortedSet } from "../files.ts";
import { detectedNote, leftOutNote } from "../notes.ts";
import { editorConfig } from "../server-entries.ts";
import type { EmitInput, Emitted, PolicyClient } from "../types.ts";
import { allowlistWithoutDenied } from "../without-denylist.ts";
import { cursorHooks } from "./hooks.ts";

const ANY_FOLDER_NOTE =
  "Cursor compares a program's whole path, so its list has a star for the folder. That also admits a command that only ends like an approved one.";

export const cursor: PolicyClient = {
  id: "cursor",
  configFile: "~/.cursor/mcp.json",
  coverage: {
    matchesOn: "URL pattern or command line, once the list is pasted",
    allowlist: "detected only",
    denylist: "detected only",
    delivery: "A list to paste into Cursor's team dashboard",
    checked: "Not checked",
  },
  config: (name, definition) => editorConfig(name, definition),
  emit,
  hooks: cursorHooks,
};

function emit(input: EmitInput): Emitted {
  const { approvals, notes } = allowlistWithoutDenied("cursor", input);
  const lines: string[] = [];
  for (const approval of approvals) {
    const own = patternsFor(approval.launch, input.platform);
    if (own.length === 0)
      notes.push(leftOutNote("as a pattern on one line, it would admit more", approval.rule));
    lines.push(...own);
  }
  if (lines.length === 0) return { files: [], notes };
  notes.push(
    detectedNote("Paste allowlist.txt into Cursor's team dashboard. Ambit cannot see whether it is there."),
  );
  if (lines.some((line) => line.startsWith("*"))) notes.push(detectedNote(ANY_FOLDER_NOTE));
  const content = `${sortedSet(lines).join("\n")}\n`;
  return { files: [{ file: "allowlist.txt", content }], notes };
}

/** Cursor may have resolved a bare program to its path, which differs from one machine to the next. */
function commandLines([program = "", ...args]: string[], platform: Platform): string[] {
  const endings = program.includes(".") ? [""] : ["", ".cmd", ".exe"];
  const resolved =
    platform === "windows" ? endings.map((ending) => `*\\${program}${ending}`) : [`*/${program}`];
  return [program, ...(/[\\/]/.test(program) ? [] : resolved)].map((each) => [each, ...args].join(" "));
}

/** Cursor's `*` runs over the whole URL or command line, so it is safe only once the host is settled. */
function patternsFor({ command, url }: Launch, platform: Platform): string[] {
  if (command) {
    const line = command.join(" ");
    return /[*\p{Cc}\u2028\u2029]/u.test(line) || hasVariable(line) ? [] : commandLines(command, platform);
  }
  const pattern = patternOf(url);
  if (!pattern || !isExactUrl({ ...pattern, path: "/" })) return [];
  const origin = `${pattern.scheme}://${pattern.host}${pattern.port && `:${pattern.port}`}`;
  return pattern.path === "*" ? [origin, `${origin}/*`] : [`${origin}${pattern.path}`];
}
