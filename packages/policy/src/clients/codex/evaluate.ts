import type { Platform } from "@ambit/schema";
import { isRecord, recordAt, valueAt } from "@ambit/text/formats";
import { RE2JS } from "@bufbuild/re2";
import { isHomeVariable, replaceVariables } from "../../rules/variables.ts";
import { escapeRegex } from "../launch-regex.ts";
import type { Evaluator, Subject } from "../types.ts";
import { blocked, LISTED } from "../verdicts.ts";
import type { ValueMatcher } from "./identity.ts";

interface WrittenIdentity {
  url?: ValueMatcher;
  /** A program alone takes any arguments. */
  command?: string | { executable: string; args: ValueMatcher[] };
}

/** Reports write the home as a variable, where Codex sees the path itself. */
const USUAL_HOME: Record<Platform, string> = {
  macos: "/Users/account",
  linux: "/home/account",
  windows: "C:\\Users\\account",
};
const UNKNOWN_NAME = blocked("Codex needs the approved name as well as the approved launch");
const ALL_OFF = blocked("Codex's allowlist is empty, which turns off plugins' servers too");
const OTHER_LAUNCH = blocked("Another launch is approved under this name");

/** A compiled regex can hold hundreds of kilobytes, and one server's launches are mostly judged together. */
const MAX_COMPILED = 32;
/** Such as two approved versions of a package: literals only, and none with a bar in it. */
const LITERAL_CHOICE = /^\(\?:((?:[^\\^$.?*+()[\]{}]|\\[\\^$.?*+()[\]{}])*)\)$/;

function wholeTextTest(expression: string): (text: string) => boolean {
  const literals = LITERAL_CHOICE.exec(expression)?.[1]?.split("|");
  if (literals) return (text) => literals.includes(escapeRegex(text));
  // A linear-time engine, as in Codex: the text comes from reports.
  const regex = RE2JS.compile(expression);
  return (text) => regex.matches(text);
}

/** `NAME@MARKETPLACE`, from where Codex keeps a plugin's files. */
export function pluginAt(path: string): string | undefined {
  const [, marketplace, name] = /[\\/]plugins[\\/]cache[\\/]([^\\/]+)[\\/]([^\\/]+)[\\/]/.exec(path) ?? [];
  return name && `${name}@${marketplace}`;
}

/** Some plugin must have a table, and Codex ignores a file that holds nothing but empty ones. */
function restrictsPlugins(requirements: unknown): boolean {
  const { plugins, ...others } = recordAt(requirements);
  const tables = Object.values(recordAt(plugins))
    .map((plugin) => valueAt(plugin, "mcp_servers"))
    .filter(isRecord);
  return tables.length > 0 && [others, ...tables].some((table) => Object.keys(table).length > 0);
}

export function codexEvaluator(requirements: unknown, platform: Platform): Evaluator {
  const ownTable = valueAt(requirements, "mcp_servers");
  const isAllOff = isRecord(ownTable) && Object.keys(ownTable).length === 0;
  const arePluginsRestricted = restrictsPlugins(requirements);
  const compiled = new Map<string, (text: string) => boolean>();

  function matches(matcher: ValueMatcher, text: string): boolean {
    if (matcher.match === "exact") return matcher.value === text;
    if (compiled.size > MAX_COMPILED) compiled.clear();
    const test = compiled.get(matcher.expression) ?? wholeTextTest(matcher.expression);
    compiled.set(matcher.expression, test);
    return test(
      replaceVariables(text, ({ name }) => (isHomeVariable(name) ? USUAL_HOME[platform] : undefined)),
    );
  }

  function isIdentified({ command, url }: Subject, identity: WrittenIdentity): boolean {
    if (!command) return identity.url !== undefined && matches(identity.url, url ?? "");
    if (typeof identity.command !== "object") return identity.command === command[0];
    const { executable, args } = identity.command;
    return (
      executable === command[0] &&
      args.length === command.length - 1 &&
      args.every((matcher, index) => matches(matcher, command[index + 1] ?? ""))
    );
  }

  return (subject) => {
    const isPlugins = subject.scope === "plugin";
    if (isPlugins && isAllOff) return ALL_OFF;
    if (!(isPlugins ? arePluginsRestricted : isRecord(ownTable))) return undefined;
    const table = isPlugins
      ? valueAt(requirements, "plugins", pluginAt(subject.path ?? "") ?? "", "mcp_servers")
      : ownTable;
    const identity = valueAt(table, subject.name, "identity");
    if (!isRecord(identity)) return UNKNOWN_NAME;
    return isIdentified(subject, identity) ? LISTED : OTHER_LAUNCH;
  };
}
