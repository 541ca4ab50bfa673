import type { Launch, RuleInput } from "@ambit/schema";
import { indexLaunches, type LaunchIndex, type Matcher, probeFor } from "./launch-index.ts";
import { allowMatchesUrl, denyMatchesUrl } from "./url-pattern.ts";

type MatchingRule = Matcher & Pick<RuleInput, "action">;

/** The service knows nobody's environment: a variable stands for itself, or for its fallback. */
export const NO_VARIABLES = {};

/** The rule's command or URL pattern, in the shape of a launch. */
export function launchOf({ serverCommand, serverUrl }: Matcher): Launch {
  return serverCommand ? { command: serverCommand } : { url: serverUrl };
}

export function matcherOf({ command, url }: Launch): Matcher {
  return command ? { serverCommand: command } : { serverUrl: url };
}

export function indexRules<Item extends MatchingRule>(
  rules: readonly Item[],
  action: RuleInput["action"],
): LaunchIndex<Item> {
  return indexLaunches(
    rules.filter((rule) => rule.action === action),
    action === "deny" ? denyMatchesUrl : allowMatchesUrl,
    NO_VARIABLES,
  );
}

/** What the rule means, which is how Claude Code matches it. For many launches, use `indexRules`. */
export function ruleMatches(rule: MatchingRule, launch: Launch): boolean {
  return indexRules([rule], rule.action)(probeFor(launch, NO_VARIABLES)) !== undefined;
}

/** A digest that the command holds is an image's, which every client enforces as part of the command. */
export function artifactDigestOf({ digest, serverCommand }: RuleInput): string | undefined {
  return digest === undefined || serverCommand?.some((part) => part.endsWith(`@${digest}`))
    ? undefined
    : digest;
}

export function isGuarded(rule: RuleInput): boolean {
  if (rule.action === "deny" || rule.guard === false) return false;
  return Boolean(rule.guard ?? rule.toolsDigest ?? artifactDigestOf(rule));
}
