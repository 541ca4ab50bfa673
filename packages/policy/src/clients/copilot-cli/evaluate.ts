import { matchesGlob } from "../../rules/glob.ts";
import { indexLaunches, type Probe } from "../../rules/launch-index.ts";
import type { UrlMatcher, UrlPattern, UrlTarget } from "../../rules/url-pattern.ts";
import { hasVariable } from "../../rules/variables.ts";
import { readJson } from "../files.ts";
import { readList } from "../server-lists.ts";
import type { Evaluator, Subject } from "../types.ts";
import { blocked, DENIED, LISTED, UNLISTED, UNRESTRICTED } from "../verdicts.ts";
import { SETTINGS_FILE } from "./emit.ts";

const HAS_VARIABLE = {
  ...blocked("This client cannot allow a command with a variable in it"),
  fix: "Pass the value in env, or write it out if it is no secret.",
};

/** Anchored over the origin, path and query, with nothing implied. */
export function matchesLiterally(pattern: UrlPattern, target: UrlTarget): boolean {
  return (
    matchesGlob(pattern.scheme, target.scheme) &&
    matchesGlob(authorityOf(pattern), authorityOf(target)) &&
    matchesGlob(pattern.path, target.path)
  );
}

/** Ambit emits names only in the denylist. */
export function copilotEvaluator(
  files: ReadonlyMap<string, string>,
  matchers: { allow: UrlMatcher; deny: UrlMatcher },
  probeFor: (subject: Subject) => Probe,
): Evaluator {
  const settings = readJson(files.get(SETTINGS_FILE));
  const allowlist = readList(settings, "allow");
  const findAllow = allowlist && indexLaunches(allowlist, matchers.allow);
  const denylist = readList(settings, "deny") ?? [];
  const findDeny = indexLaunches(denylist, matchers.deny);
  const deniedNames = new Set(denylist.map(({ serverName }) => serverName));
  return (subject) => {
    const probe = probeFor(subject);
    if (deniedNames.has(subject.name) || findDeny(probe)) return DENIED;
    if (!findAllow) return UNRESTRICTED;
    if (findAllow(probe)) return LISTED;
    return subject.command?.some(hasVariable) ? HAS_VARIABLE : UNLISTED;
  };
}

function authorityOf({ host, port }: UrlPattern): string {
  return port === "" ? host : `${host}:${port}`;
}
