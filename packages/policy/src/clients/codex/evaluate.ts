import type { Platform } from "@ambit/schema";
import { RE2JS } from "@bufbuild/re2";
import { isRecord, valueAt } from "../../formats/index.ts";
import { isHomeVariable, replaceVariables } from "../../rules/variables.ts";
import type { Evaluator, Subject } from "../types.ts";
import { blocked, LISTED } from "../verdicts.ts";
import type { ValueMatcher } from "./identities.ts";

interface WrittenIdentity {
  url?: ValueMatcher;
  command?: { executable: string; args: ValueMatcher[] };
}

/** Reports write the home as a variable, where Codex sees the path itself. */
const USUAL_HOME: Record<Platform, string> = {
  macos: "/Users/account",
  linux: "/home/account",
  windows: "C:\\Users\\account",
};
const UNKNOWN_NAME = blocked("Codex needs the approved name as well as the approved launch");
const OTHER_LAUNCH = blocked("Another launch is approved under this name");

export function codexEvaluator(requirements: unknown, platform: Platform): Evaluator {
  const table = valueAt(requirements, "mcp_servers");
  if (!isRecord(table)) return () => undefined;
  // A linear-time engine, as in Codex: the text comes from reports.
  const compiled = new Map<string, RE2JS>();

  function matches(matcher: ValueMatcher, text: string): boolean {
    if (matcher.match === "exact") return matcher.value === text;
    const regex = compiled.get(matcher.expression) ?? RE2JS.compile(matcher.expression);
    compiled.set(matcher.expression, regex);
    return regex.matches(
      replaceVariables(text, ({ name }) => (isHomeVariable(name) ? USUAL_HOME[platform] : undefined)),
    );
  }

  function isIdentified({ command, url }: Subject, identity: WrittenIdentity): boolean {
    if (!command) return identity.url !== undefined && matches(identity.url, url ?? "");
    if (!identity.command) return false;
    const { executable, args } = identity.command;
    return (
      executable === command[0] &&
      args.length === command.length - 1 &&
      args.every((matcher, index) => matches(matcher, command[index + 1] ?? ""))
    );
  }

  return (subject) => {
    // Plugin servers have a table of their own, keyed by plugin.
    if (subject.scope === "plugin") return undefined;
    const identity = valueAt(table, subject.name, "identity");
    if (!isRecord(identity)) return UNKNOWN_NAME;
    return isIdentified(subject, identity) ? LISTED : OTHER_LAUNCH;
  };
}
