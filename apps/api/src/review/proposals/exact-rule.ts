import { doubtAbout } from "@ambit/launch/certainty";
import { identifyServer } from "@ambit/launch/identity";
import { holdsLogin } from "@ambit/policy/release";
import { checkRule, mendingOf, namesSomeone } from "@ambit/policy/rules";
import type { Launch, RuleInput } from "@ambit/schema";

/** Secrets, then the launch, then the name: each kind of problem shows only once the one before is mended. */
const MENDING_ROUNDS = 3;

/** The rule for one redacted launch, in the better form that the checks offer: variables in place of secrets. */
export function exactRule({ command, url }: Launch, fields: RuleInput): RuleInput {
  let rule: RuleInput = { ...fields, serverCommand: command, serverUrl: url };
  for (let round = 0; round < MENDING_ROUNDS; round++) {
    for (const problem of checkRule(rule).problems) rule = { ...rule, ...mendingOf(problem) };
  }
  return rule;
}

/** Why an exact allow of somebody's launch must be read. A local server is its command, where a package's name could mislead. */
export function cautionsAbout({ serverCommand: command }: RuleInput): string[] {
  if (!command) return [];
  const isPackage = !["local", "script"].includes(identifyServer({ command }).kind);
  const isPersonal = holdsLogin({ command }) || namesSomeone({ command });
  return [
    (isPackage && doubtAbout(command)) || [],
    isPersonal ? "It has one person's login or home in it, which the whole group could then read." : [],
  ].flat();
}
