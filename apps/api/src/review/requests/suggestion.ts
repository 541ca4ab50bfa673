import { exactVersionOf, identifyServer } from "@ambit/launch/identity";
import { redactLaunch, withVariables } from "@ambit/launch/redaction";
import { createRuleFinder } from "@ambit/policy/release";
import {
  checkRule,
  isImpersonal,
  mayNameHostOrFile,
  type RuleCheck,
  suggestProvision,
} from "@ambit/policy/rules";
import { extendRule, proposeRule, usualLaunch, whyNotCovered } from "@ambit/policy/server-rules";
import { type Launch, type Rule, type RuleInput, ruleInputSchema } from "@ambit/schema";
import { appliesOn, appliesTo } from "../../policy/groups/scope.ts";
import { findBypassed } from "../../policy/rules/bypassed.ts";
import { exactRule } from "../proposals/exact-rule.ts";
import { copyOfRule, type Place, withoutLoosening } from "../proposals/stricter-rules.ts";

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
  const { key, kind, programPath = "", serverArguments } = identifyServer(launch);
  const wanted = withVariables(launch);
  const isForAnyone = isImpersonal(wanted) && (kind === "url" || !serverArguments.some(mayNameHostOrFile));
  const exact = exactRule(launch, {
    action: "allow",
    name: name || undefined,
    reason,
    provide: isForAnyone && provide,
  });
  // A request does not say which project it is for, and that decides which server a path is.
  if (kind === "script" || /[\\/]/.test(programPath)) return exact;
  const rule = proposeRule(key, [wanted], { unpinned: true });
  // Without its arguments, such as the one for its token, the server that the rule provides might not start.
  const command = kind !== "url" && serverArguments.length > 0 && isForAnyone ? wanted.command : undefined;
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

/** Where the server has a stricter rule, the suggestion starts from the requester's own rule, or is for their group alone. */
function besideDraft(rule: RuleInput, launch: Launch, place: Place, rules: Rule[]): RuleInput {
  if (findBypassed(rule, rules).length === 0) return rule;
  const { group, platform } = place;
  const own = rules.filter(
    (each) => each.action === "allow" && appliesTo(each, group) && (!platform || appliesOn(each, platform)),
  );
  const ruling = createRuleFinder(own)(launch);
  if (!ruling) return withoutLoosening(rule, [place], rules);
  const version = exactVersionOf(identifyServer(launch)) ?? "";
  const isUpdate = ruling.gap && extendRule(ruling.rule, launch);
  return ruleInputSchema.parse(isUpdate ? copyOfRule(ruling.rule, [version], group) : ruling.rule);
}

/** Made anew from what was stored, since a request may wait through an upgrade that changes what is suggested. */
export function checkedSuggestion(
  request: Asked & { suggestedRule: RuleInput },
  place: Place,
  rules: Rule[],
): RuleCheck & { suggestedRule: RuleInput } {
  const { env = {}, headers = {} } = request.suggestedRule.provide || {};
  const { launch } = redactLaunch(request.launch);
  const plain = suggestRule({
    ...request,
    launch,
    envNames: Object.keys(env),
    headerNames: Object.keys(headers),
  });
  const suggestedRule = besideDraft(plain, withVariables(launch), place, rules);
  return { suggestedRule, ...checkRule(suggestedRule) };
}
