import { launchKey } from "@ambit/launch/identity";
import { REDACTED, type Rule, type Spelling } from "@ambit/schema";
import type { Use } from "../clients/types.ts";
import { isGuarded } from "../rules/matching.ts";
import { isLiteralName } from "../rules/names.ts";
import {
  type Approval,
  approvalOf,
  asEntry,
  type Denial,
  type NamedRule,
  type RulePlan,
} from "../rules/plan.ts";
import { isServerRule } from "../server-rules/server-rule.ts";
import { deniedPattern } from "../server-rules/usual-launches.ts";

/**
 * Clients deny a command with a secret by its name. So they do one with a login, and one that would take another
 * project's server with it. A denied address is listed without its login and query.
 */
function asDenied(spelling: Spelling): Spelling {
  const { command, name, hasLogin, isCommandShared, isNameShared } = spelling;
  const goesByName = hasLogin || (isCommandShared && !isNameShared && isLiteralName(name));
  return command && goesByName ? { ...spelling, command: [REDACTED] } : spelling;
}

function keyOf({ rule, launch }: Approval | Denial): string {
  return `${rule.id} ${launchKey(launch)}`;
}

/** Field by field, since each client reads every use, and objects of one shape are several times as quick to read. */
function toUse(spelling: Spelling, approval: Approval | undefined, deny: Rule | undefined): Use {
  const { command, url, ruleId, client, name, plugin, isMendedAtStart, isNameShared, hasLogin } = spelling;
  return {
    command,
    url,
    ruleId,
    client,
    name,
    plugin,
    isMendedAtStart,
    isNameShared,
    hasLogin,
    approval,
    deny,
  };
}

/**
 * The plan with an entry for each spelling. They may be older than a deny, or than their own rule's expiry, so each is
 * held against the denies again.
 */
export function withSpellings(plan: RulePlan, spellings: readonly Spelling[]): RulePlan & { uses: Use[] } {
  const listed = new Map(plan.approvals.map((approval) => [keyOf(approval), approval]));
  const ofExactRule = new Map(plan.approvals.map((approval) => [approval.rule.id, approval]));
  const denials = new Map(plan.denials.map((denial) => [keyOf(denial), denial]));

  function listDenied(deny: Rule, { command, url = "" }: Spelling): void {
    const denial = { rule: deny, launch: command ? { command } : { url: deniedPattern(url) } };
    // A command with a secret cannot be listed, and an exact deny's own pattern covers its URLs.
    const isListed = command ? !command.some((word) => word.includes(REDACTED)) : isServerRule(deny);
    if (isListed) denials.set(keyOf(denial), denial);
  }

  function listAllowed(allow: NamedRule, spelling: Spelling): Approval | undefined {
    if (!isServerRule(allow.rule) || isGuarded(allow.rule)) return ofExactRule.get(allow.rule.id);
    const added = approvalOf(allow, asEntry(spelling));
    if (added.hasVariable || spelling.hasLogin) added.onlyIn = new Set();
    const key = keyOf(added);
    const approval = listed.get(key) ?? added;
    listed.set(key, approval);
    // With a login it is on no client's list, though its name still gets the rule's tool choices.
    if (!spelling.hasLogin) approval.onlyIn?.add(spelling.client);
    return approval;
  }

  function useOf(spelling: Spelling): Use | undefined {
    const { ruleId } = spelling;
    if (ruleId === undefined) return toUse(spelling, undefined, undefined);
    const allow = plan.allows.get(ruleId);
    const deny = plan.denies.get(ruleId) ?? plan.findDeny(spelling);
    if (!deny) return allow && toUse(spelling, listAllowed(allow, spelling), undefined);
    const denied = asDenied(spelling);
    listDenied(deny, denied);
    // If it was spelt out as allowed, nothing says that its name is not another allowed launch's.
    return toUse(allow ? { ...denied, isNameShared: true } : denied, undefined, deny);
  }

  const uses = spellings.map(useOf).filter((use) => use !== undefined);
  const wanted = new Set(uses.map(({ approval }) => approval));
  // A usual spelling would admit a launch that a finding or a digest keeps out, unless another account is using it.
  const heldBack = new Set(uses.filter(({ approval }) => !approval).map((use) => launchKey(asEntry(use))));
  const approvals = [...listed.values()].filter(
    (approval) =>
      !isServerRule(approval.rule) || wanted.has(approval) || !heldBack.has(launchKey(approval.launch)),
  );
  return { ...plan, approvals, denials: [...denials.values()], uses };
}
