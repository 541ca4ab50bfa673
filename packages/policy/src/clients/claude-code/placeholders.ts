// In a plugin's launch, Claude Code fills these in before it matches, and it does not in a list's entry. Some vary with
// the session, so no entry can stand for such a launch.
import type { Launch } from "@ambit/schema";
import type { Subject } from "../types.ts";

const PLACEHOLDER = /\$\{(?:CLAUDE_(?:PLUGIN_ROOT|PLUGIN_DATA|PROJECT_DIR)|user_config\.[^${}]+)\}/g;

export function holdsPlaceholder(words: string[]): boolean {
  return words.some((word) => word.search(PLACEHOLDER) !== -1);
}

export function cannotList({ scope, command, url = "" }: Subject): boolean {
  return scope === "plugin" && holdsPlaceholder(command ?? [url]);
}

/** With a value that only a wildcard matches. */
export function filledIn({ command, url }: Launch): Launch {
  const fill = (word: string): string => word.replace(PLACEHOLDER, "unknown-value");
  return { command: command?.map(fill), url: url && fill(url) };
}
