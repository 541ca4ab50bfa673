import type { Platform, Rule } from "@ambit/schema";

export function appliesTo(scoped: { groups?: string[] }, group: string): boolean {
  return !scoped.groups?.length || scoped.groups.includes(group);
}

export function appliesOn(scoped: { platforms?: Platform[] }, platform: Platform): boolean {
  return !scoped.platforms?.length || scoped.platforms.includes(platform);
}

export function isExpired(rule: Pick<Rule, "expiresAt">, now: number): boolean {
  return rule.expiresAt !== undefined && Date.parse(rule.expiresAt) <= now;
}
