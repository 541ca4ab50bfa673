// Any one allow admits a launch, so a looser allow of a server undoes a stricter one wherever both apply.
import { identifyServer, splitKey } from "@ambit/launch/identity";
import { applyTogether, isGuarded, launchOf, ruleMatches } from "@ambit/policy/rules";
import {
  argumentsOf,
  breachOf,
  describeRule,
  indexByServer,
  isServerRule,
  whyNotCovered,
} from "@ambit/policy/server-rules";
import { guardOptionsSchema, type Rule, type RuleInput } from "@ambit/schema";
import { canonicalJson } from "@ambit/text/formats";
import { mergeRule } from "./merge.ts";
import { serverKeyOf } from "./queries.ts";
import { ruleIdentity } from "./validation.ts";

export interface Bypassed {
  rule: Rule;
  /** In words, such as "guard". */
  parts: string[];
}

function hasAll(items: string[] = [], wanted: string[] = []): boolean {
  return wanted.every((item) => items.includes(item));
}

function hasDigest({ digest, digests = {} }: RuleInput): boolean {
  return digest !== undefined || Object.keys(digests).length > 0;
}

function keepsGuard(allow: RuleInput, strict: RuleInput): boolean {
  const optionsOf = ({ guard }: RuleInput): string => canonicalJson(guardOptionsSchema.parse(guard || {}));
  return !isGuarded(strict) || (isGuarded(allow) && optionsOf(allow) === optionsOf(strict));
}

/** An image that is pinned is bound to its digest already. */
function keepsDigests(allow: RuleInput, strict: RuleInput): boolean {
  if (strict.toolsDigest !== undefined && allow.toolsDigest === undefined) return false;
  if (!hasDigest(strict) || hasDigest(allow)) return true;
  // An exact rule's digest says nothing of other versions.
  if (
    !isServerRule(strict) &&
    isServerRule(allow) &&
    whyNotCovered(allow, launchOf(strict))?.cause === "version"
  )
    return true;
  const isPinned = allow.server ? allow.versions && !allow.unpinned : identifyServer(launchOf(allow)).pinned;
  return Boolean(isPinned) && splitKey(serverKeyOf(allow) ?? "").kind === "image";
}

function keepsArgumentLimits(allow: RuleInput, { arguments: limits }: RuleInput): boolean {
  if (!limits) return true;
  const launch = launchOf(allow);
  if (allow.server === undefined) return !breachOf(limits, argumentsOf(launch, identifyServer(launch)));
  const { required, forbidden, allowed } = allow.arguments ?? {};
  const admitsNoMore = !limits.allowed || (allowed !== undefined && hasAll(limits.allowed, allowed));
  return hasAll(required, limits.required) && hasAll(forbidden, limits.forbidden) && admitsNoMore;
}

function keepsToolLimits({ tools }: RuleInput, { tools: limits }: RuleInput): boolean {
  const { ask = [], deny = [] } = tools ?? {};
  return hasAll(deny, limits?.deny) && hasAll([...ask, ...deny], limits?.ask);
}

const keepers = {
  guard: keepsGuard,
  digests: keepsDigests,
  "argument limits": keepsArgumentLimits,
  "tool limits": keepsToolLimits,
};

function isStrict(rule: RuleInput): boolean {
  return (
    rule.action === "allow" && (isGuarded(rule) || hasDigest(rule) || Boolean(rule.arguments ?? rule.tools))
  );
}

/** A rule may be about a pattern of own scripts, or of addresses. */
function isAbout(rule: RuleInput, key: string | null): boolean {
  if (key === null) return false;
  const server = serverKeyOf(rule);
  if (server !== null && indexByServer([{ server }])(key).length > 0) return true;
  return rule.serverUrl !== undefined && ruleMatches(rule, { url: splitKey(key).name });
}

/** `serverKeys` are other servers that it is known to admit, since a relative command is one in each project. */
export function findBypassed(
  allow: RuleInput,
  rules: readonly Rule[],
  serverKeys: string[] = [],
): Bypassed[] {
  if (allow.action !== "allow") return [];
  const keys = [serverKeyOf(allow), ...serverKeys];
  return rules
    .filter((rule) => isStrict(rule) && applyTogether(rule, allow))
    .filter((rule) => keys.some((key) => isAbout(rule, key)) || isAbout(allow, serverKeyOf(rule)))
    .flatMap((rule) => {
      const parts = Object.entries(keepers).flatMap(([part, keeps]) => (keeps(allow, rule) ? [] : part));
      return parts.length > 0 ? { rule, parts } : [];
    });
}

/** What adding it to the draft would bypass. A repeat is merged, and so keeps what the draft's rule has. */
export function findBypassedByAdding(
  allow: RuleInput,
  rules: readonly Rule[],
  serverKeys?: string[],
): Bypassed[] {
  const bypassed = findBypassed(allow, rules, serverKeys);
  const twin = bypassed.find(({ rule }) => ruleIdentity(rule) === ruleIdentity(allow))?.rule;
  return twin ? findBypassed(mergeRule(twin, allow).after, rules, serverKeys) : bypassed;
}

export function describeBypassed({ rule, parts }: Bypassed): string {
  const what = new Intl.ListFormat("en-GB").format(parts);
  const where = rule.groups?.length ? rule.groups.join(", ") : "every group";
  return `This would bypass the ${what} of the rule for ${describeRule(rule)} in ${where}.`;
}
