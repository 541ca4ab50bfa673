import { LineCounter, parseDocument } from "yaml";
import type { ParseResult } from "./parse-result.ts";

export function parseYaml(text: string): ParseResult {
  const lineCounter = new LineCounter();
  // YAML counts a lone CR as a line break, and the library does not.
  // The check for repeated keys takes quadratic time; without it the last one wins, as in JSON.
  const document = parseDocument(text.replace(/\r(?!\n)/g, "\n"), {
    lineCounter,
    merge: true,
    uniqueKeys: false,
    prettyErrors: false,
    logLevel: "error",
  });
  const [first] = document.errors;
  if (first) {
    const cause = `it is not valid YAML (${first.code.toLowerCase().replaceAll("_", " ")})`;
    return { error: { line: lineCounter.linePos(first.pos[0]).line, cause } };
  }
  try {
    return { value: document.toJS() ?? undefined };
  } catch {
    return { error: { cause: "an alias or merge key is undefined, or expands too many times" } };
  }
}
