import { type ServerIdentity, splitKey } from "@ambit/launch/identity";
import type { Rule } from "@ambit/schema";
import { isGuarded } from "./matching.ts";
import { rememberByObject } from "./remember.ts";
import { mayExpand } from "./variables.ts";

export interface IdentifiedRule {
  rule: Rule;
  identity: ServerIdentity;
}

/** Claude Code loads no server of these names. The last is not safe as a key in JavaScript clients. */
const RESERVED_NAMES = new Set([
  "workspace",
  "claude-in-chrome",
  "computer-use",
  "claude preview",
  "claude browser",
  "ide",
  "__proto__",
]);
const SAYS_NOTHING = /^(mcp|sse|server|mcp-server|index|main|cli|dist|build|src|bin|v\d+)$/;

export function isReservedName(name: string): boolean {
  return RESERVED_NAMES.has(name.toLowerCase());
}

/** No client reads it as a glob or a variable, and the guard does not read it as an option. */
export function isLiteralName(name: string): boolean {
  return name !== "" && !/^-|[*?\0]|^__proto__$/.test(name) && !mayExpand(name);
}

/** The name itself where every client can take it, otherwise the nearest one that they can. */
export function usableName(name: string): string {
  const literal = isLiteralName(name) ? name : slug(name);
  return isReservedName(literal) ? `${slug(literal)}-server` : literal;
}

/** Hands out `name`, then `name-2`, `name-3`... Gemini CLI ignores case, so this does too. */
export function createNameRegister(): (wanted: string) => string {
  const lastSuffixes = new Map<string, number>();
  return (wanted) => {
    const key = wanted.toLowerCase();
    let name = wanted;
    let suffix = lastSuffixes.get(key);
    if (suffix !== undefined) {
      do name = `${wanted}-${++suffix}`;
      while (lastSuffixes.has(name.toLowerCase()));
      lastSuffixes.set(name.toLowerCase(), 1);
    }
    lastSuffixes.set(key, suffix ?? 1);
    return name;
  };
}

/** Rules with equal keys share a name. One with no name of its own goes by its purpose: its server and arguments. */
const claimOf = rememberByObject(({ rule, identity }: IdentifiedRule) => {
  // People's configs hold the name, so it stays when a server's key changes.
  const wanted = usableName(rule.name ?? derivedName(identity.formerKey ?? identity.key));
  const purpose = JSON.stringify([identity.key, rule.serverUrl ?? identity.serverArguments]);
  return { wanted, purpose, key: rule.name ? JSON.stringify([wanted, identity.key]) : purpose };
});

/**
 * Launches of one server share a name, and different servers never do. Chosen names go before derived ones, and
 * earlier rules before later. A name is all that the guard is told, so two guarded rules never share one.
 */
export function nameRules(rules: readonly IdentifiedRule[]): (IdentifiedRule & { name: string })[] {
  const register = createNameRegister();
  const shared = new Map<string, string>();
  const guardedNames = new Set<string>();

  function claim(each: IdentifiedRule): string {
    const { rule } = each;
    const { wanted, purpose, key } = claimOf(each);
    const guarded = isGuarded(rule);
    const sibling = shared.get(key);
    const name =
      sibling !== undefined && !(guarded && guardedNames.has(sibling)) ? sibling : register(wanted);
    if (guarded) guardedNames.add(name);
    if (sibling === undefined) shared.set(key, name);
    if (!shared.has(purpose)) shared.set(purpose, name);
    return name;
  }

  const chosen = rules.map((each) => (each.rule.name ? claim(each) : undefined));
  return rules.map((each, index) => ({
    name: chosen[index] ?? claim(each),
    rule: each.rule,
    identity: each.identity,
  }));
}

function derivedName(key: string): string {
  const { kind, name } = splitKey(key);
  if (kind === "url") return slug(name.replace(/^[^/]*:\/\//, ""));
  const parts = name
    .replace(/\.(?:[cm]?[jt]s|py|exe|sh|jar|git)$/, "")
    .split(/[\\/]/)
    .map(slug);
  const telling = parts.findLastIndex((part) => !SAYS_NOTHING.test(part));
  return kind === "local" || kind === "script"
    ? (parts.at(telling) ?? "server")
    : parts.slice(Math.max(telling, 0)).join("-");
}

function slug(text: string): string {
  return (text.match(/[A-Za-z0-9]+/g) ?? ["server"]).join("-").toLowerCase();
}
