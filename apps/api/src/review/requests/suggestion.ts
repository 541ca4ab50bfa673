import { identifyServer } from "@ambit/launch/identity";
import { redactLaunch, withVariables } from "@ambit/launch/redaction";
import { checkRule, isImpersonal, type RuleCheck, suggestProvision } from "@ambit/policy/rules";
import { proposeRule, usualLaunch, whyNotCovered } from "@ambit/policy/server-rules";
import type { Launch, RuleInput } from "@ambit/schema";
import { exactRule } from "../proposals/exact-rule.ts";

/** Everyone in a group can read a rule's reason, and the requester wrote theirs for the approver alone. */
const reason = "Approved on request.";

export interface Asked {
  name: string;
  launch: Launch;
  envNames?: string[];
  headerNames?: string[];
}

/** The narrowest server rule that lets a redacted launch run, or else an exact rule, with variables for its secrets. */
export function suggestRule({ name, launch, envNames = [], headerNames = [] }: Asked): RuleInput {
  const provide = launch.command
    ? suggestProvision(launch, envNames, [])
    : suggestProvision(launch, [], headerNames);
  const exact = exactRule(launch, { action: "allow", name: name || undefined, reason, provide });
  const { key, kind, programPath = "", serverArguments } = identifyServer(launch);
  // A request does not say which project it is for, and that decides which server a path is.
  if (kind === "script" || /[\\/]/.test(programPath)) return exact;
  const wanted = withVariables(launch);
  const rule = proposeRule(key, [wanted], { unpinned: true });
  // Without its arguments, such as the one for its token, the server that the rule provides might not start.
  const command =
    kind !== "url" && serverArguments.length > 0 && isImpersonal(wanted) ? wanted.command : undefined;
  // A bridge's variables are of no use to the address that the rule provides.
  const isAlike = (usualLaunch(rule)?.url === undefined) === (launch.url === undefined);
  const proposed: RuleInput = {
    action: "allow",
    ...rule,
    name: exact.name,
    reason,
    provide: isAlike ? { ...provide, command } : undefined,
  };
  return !whyNotCovered(rule, wanted) && checkRule(proposed).problems.length === 0 ? proposed : exact;
}

/** Made anew from what was stored, since a request may wait through an upgrade that changes what is suggested. */
export function checkedSuggestion(
  request: Asked & { suggestedRule: RuleInput },
): RuleCheck & { suggestedRule: RuleInput } {
  const { env = {}, headers = {} } = request.suggestedRule.provide || {};
  const { launch } = redactLaunch(request.launch);
  const suggestedRule = suggestRule({
    ...request,
    launch,
    envNames: Object.keys(env),
    headerNames: Object.keys(headers),
  });
  return { suggestedRule, ...checkRule(suggestedRule) };
}
