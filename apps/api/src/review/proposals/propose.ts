import { checkRule } from "@ambit/policy/rules";
import { extendRule, isServerRule } from "@ambit/policy/server-rules";
import {
  type LaunchReview,
  MOST_PROPOSAL_LAUNCHES,
  type Rule,
  type RuleInput,
  type RuleProposal,
  type Server,
} from "@ambit/schema";
import { mapPaced } from "../../platform/give-way.ts";
import { assessLaunch } from "../assessment/assess.ts";
import type { Grounds } from "../assessment/grounds.ts";
import { coverageOf } from "../servers/coverage.ts";
import type { Use } from "../servers/uses.ts";
import { exactAllow, launchForExactRule, serverAllow } from "./allow.ts";
import { exactRule } from "./exact-rule.ts";
import { describeInUse, patternsAbove } from "./in-use.ts";
import { describeFinding, type SeriousFinding } from "./serious-findings.ts";

export interface Case {
  server: Server;
  uses: Use[];
  findings: SeriousFinding[];
  grounds: Grounds;
}

export interface Wishes {
  action: RuleInput["action"];
  group?: string;
  unpinned: boolean;
}

/** With the id of the draft's rule, where it takes that one's place. */
interface Proposed {
  rule: RuleInput & { id?: string };
  against: SeriousFinding[];
}

function vulnerabilitiesOf({ launch, entry, group }: Use, { findings, grounds }: Case): SeriousFinding[] {
  const known = findings.filter(({ code }) => code === "known-vulnerability");
  if (known.length === 0) return [];
  const own = assessLaunch(
    { launch, platform: entry.platform, installedVersion: entry.installedVersion },
    group,
    grounds,
  );
  return known.filter(({ id }) => own.some(({ row }) => row.id === id));
}

/** A use, with what its group's draft makes of it. */
interface Reviewed {
  use: Use;
  review: LaunchReview;
  /** The allow to which it is an update. */
  toExtend?: Rule;
  /** That, or else the allow of its server. */
  allow?: Rule;
}

function reviewed(use: Use, { draft }: Grounds): Reviewed {
  const { reviewOf, rulingOf, ruleToExtend } = draft.of(use.group, use.entry.platform);
  const [rule, toExtend] = [rulingOf(use.launch)?.rule, ruleToExtend(use.launch)];
  const allow = toExtend ?? (rule?.action === "allow" && rule.server ? rule : undefined);
  return { use, review: reviewOf(use.launch), toExtend, allow };
}

/** The allow that the server has already, unless some launch is waiting in a group that has none. */
function standingRule(all: Reviewed[]): Rule | undefined {
  const waiting = all.filter(({ review }) => review === "unreviewed");
  if (waiting.some(({ allow }) => !allow)) return undefined;
  return (waiting[0] ?? all.find(({ allow }) => allow))?.allow;
}

/** A vulnerable version stays out of the range, unless there is no other. */
async function proposeAllow(given: Case, { unpinned }: Wishes): Promise<Proposed> {
  const { server, uses, findings, grounds } = given;
  const all = await mapPaced(uses, (use) => reviewed(use, grounds));
  const standing = standingRule(all);
  const wanted = all
    .filter(({ review, toExtend }) => (standing ? toExtend?.id === standing.id : review !== "denied"))
    .map(({ use }) => use);
  const sound = wanted.filter((use) => vulnerabilitiesOf(use, given).length === 0);
  const basis = sound.length > 0 ? sound : wanted;
  const against = [
    ...basis.flatMap((use) => (sound.length > 0 ? [] : vulnerabilitiesOf(use, given))),
    // One person's privileged container or broad folder is left out by the rule, and need not hold the others back.
    ...findings.filter(({ code, severity, isMalicious, people }) =>
      code === "known-vulnerability" ? isMalicious : severity === "critical" || people >= server.people,
    ),
  ];
  if (standing && isServerRule(standing)) {
    const rule = basis.reduce(
      (sofar, { launch }) => extendRule(sofar, { ...launch, findings: undefined }) ?? sofar,
      standing,
    );
    return { rule, against };
  }
  const unclear = launchForExactRule(server.key, basis, unpinned);
  // An exact rule admits its launch whatever findings it has.
  if (unclear) return { rule: exactAllow(unclear), against: findings };
  return { rule: serverAllow(server.key, basis, unpinned), against };
}

/** An address whose host is a secret or a variable is no server that a rule could name. */
function proposeDeny({ server }: Case): Proposed {
  const fields = { action: "deny", reason: "Not approved" } as const;
  const rule = { ...fields, server: server.key };
  return { rule: checkRule(rule).problems[0] ? exactRule(server.launch, fields) : rule, against: [] };
}

export async function propose(given: Case, wishes: Wishes): Promise<RuleProposal> {
  const { server, uses, grounds } = given;
  const isAllow = wishes.action === "allow";
  const proposed = isAllow ? await proposeAllow(given, wishes) : proposeDeny(given);
  const { id, ...fields } = proposed.rule;
  const before = grounds.draft.rules.find((each) => each.id === id);
  const rule = before || wishes.group === undefined ? fields : { ...fields, groups: [wishes.group] };
  const problems = checkRule(rule).problems.map(({ message }) => message);
  return {
    server,
    rule,
    replaces: before ? { id: before.id, rule: before, updatedAt: before.updatedAt.toISOString() } : null,
    heldBack: [...new Set([...proposed.against.map(describeFinding), ...problems])],
    coverage: isAllow ? await coverageOf(rule, uses, grounds.draft) : null,
    ...(await describeInUse(server.key, uses, (use) => vulnerabilitiesOf(use, given).length > 0)),
    isPartial: server.launchCount > MOST_PROPOSAL_LAUNCHES,
    patterns: patternsAbove(server.key),
  };
}
