// Every member can read the catalogue, and a rule may have been made from one person's launch.
import { splitKey } from "@ambit/launch/identity";
import { definitionOf, isGuarded, isImpersonal, namesSomeone, textsOf } from "@ambit/policy/rules";
import type { Rule } from "@ambit/schema";

/** An own script is one person's, unless the rule is for a whole folder of them. So is a program outside the system's folders. */
export function isPersonalKey(server: string): boolean {
  const { kind, name } = splitKey(server);
  const launch = { command: [name] };
  if (kind === "local") return !isImpersonal(launch);
  return namesSomeone(launch) || (kind === "script" && !name.includes("*"));
}

/** Whether its entry would have nothing to show but one person's login or path. */
export function isPersonalRule(rule: Rule): boolean {
  const definition = definitionOf(rule);
  if (!definition) return isPersonalKey(rule.server ?? `url:${rule.serverUrl}`);
  // Its entry shows the guard's command.
  if (isGuarded(rule)) return false;
  return (
    namesSomeone({ command: textsOf(definition) }) || (rule.provide === false && !isImpersonal(definition))
  );
}
