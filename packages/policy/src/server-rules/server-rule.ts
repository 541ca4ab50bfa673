import { formatLaunch } from "@ambit/launch/identity";
import { compareVersions, rangeOf, rangeSyntaxOf } from "@ambit/launch/versions";
import { REDACTED, type RuleInput } from "@ambit/schema";
import { matchesGlob } from "../rules/glob.ts";

/** The part of a server rule that says what it covers. */
export type ServerRule = { server: string } & Pick<
  RuleInput,
  "versions" | "unpinned" | "arguments" | "digests" | "digest"
>;

export function isServerRule<Input extends Pick<RuleInput, "server">>(
  rule: Input,
): rule is Input & { server: string } {
  return rule.server !== undefined;
}

/** What a rule is about, on one line for people to read. */
export function describeRule(
  rule: Pick<RuleInput, "server" | "versions" | "serverCommand" | "serverUrl">,
): string {
  if (rule.server === undefined) return formatLaunch({ command: rule.serverCommand, url: rule.serverUrl });
  return rule.versions === undefined ? rule.server : `${rule.server} ${rule.versions}`;
}

/** The versions that a rule writes out and covers, the newest last. */
export function namedVersions({ server, versions, digests = {} }: ServerRule): string[] {
  const syntax = rangeSyntaxOf(server);
  const range = rangeOf([...(versions === undefined ? [] : [versions]), ...Object.keys(digests)]);
  if (!syntax || range === "") return [];
  return syntax
    .named(range)
    .filter((version) => versions === undefined || syntax.includes(versions, version));
}

/** The version to give someone who has none that the rule covers. */
export function namedVersion(rule: ServerRule): string | undefined {
  return namedVersions(rule).at(-1);
}

/** Puts the older of two of a server's versions first, where they have an order. */
export function compareVersionsOf(server: string, one: string, other: string): number {
  return compareVersions(one, other, server.startsWith("pypi:") ? "pep440" : "semver") || 0;
}

/** For allows of one server. Allowing an old version later must not make that the one that everybody is given. */
export function byNamedVersion(one: { rule: RuleInput }, other: { rule: RuleInput }): number {
  const versionOf = (rule: RuleInput): string => (isServerRule(rule) && namedVersion(rule)) || "0";
  const server = one.rule.server ?? other.rule.server ?? "";
  return compareVersionsOf(server, versionOf(one.rule), versionOf(other.rule));
}

export function isScriptPattern(server: string): boolean {
  return server.startsWith("script:") && server.includes("*");
}

/** Equal for keys that differ only in whose they are: in a secret or variable in a URL's path, or in the home's name. */
export function sharedForm(key: string): string {
  if (!key.startsWith("url:")) return key.replace(":${USERPROFILE}", ":${HOME}");
  return key
    .split("/")
    .map((part, index) =>
      index > 2 && (part.includes(REDACTED) || /\$\{|\{env:/.test(part)) ? REDACTED : part,
    )
    .join("/");
}

/** Finds the rules about a server. `widen` makes more keys equal. */
export function indexByServer<Rule extends ServerRule>(
  rules: readonly Rule[],
  widen: (key: string) => string = (key) => key,
): (key: string) => readonly Rule[] {
  const byKey = new Map<string, Rule[]>();
  const patterns: [string, Rule][] = [];
  for (const rule of rules) {
    const key = widen(sharedForm(rule.server));
    if (isScriptPattern(key)) patterns.push([key, rule]);
    else byKey.set(key, [...(byKey.get(key) ?? []), rule]);
  }
  return (written) => {
    const key = widen(sharedForm(written));
    const own = byKey.get(key) ?? [];
    if (!key.startsWith("script:")) return own;
    return [...own, ...patterns.filter(([glob]) => matchesGlob(glob, key)).map(([, rule]) => rule)];
  };
}
