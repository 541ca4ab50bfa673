import { checkRule } from "@ambit/policy/rules";
import { isServerRule } from "@ambit/policy/server-rules";
import {
  type LaunchReview,
  MOST_PROPOSAL_LAUNCHES,
  type Rule,
  type RuleInput,
  type RuleProposal,
  type Server,
} from "@ambit/schema";
import { mapPaced } from "../../platform/give-way.ts";
import type { ModeAndDelivery } from "../../policy/groups/queries.ts";
import { appliesOn, appliesTo } from "../../policy/groups/scope.ts";
import { describeBypassed, findBypassed } from "../../policy/rules/bypassed.ts";
import { assessLaunch } from "../assessment/assess.ts";
import type { Grounds } from "../assessment/grounds.ts";
import { coverageOf } from "../servers/coverage.ts";
import type { Use } from "../servers/uses.ts";
import { exactAllow, launchForExactRule, serverAllow, wouldAdmit } from "./allow.ts";
import { cautionsAbout, exactRule } from "./exact-rule.ts";
import { describeInUse, patternsAbove } from "./in-use.ts";
import { describeFinding, type SeriousFinding } from "./serious-findings.ts";
import { withoutLoosening } from "./stricter-rules.ts";
import { type Proposed, proposeUpdate } from "./update.ts";

export interface Case {
  server: Server;
  uses: Use[];
  findings: SeriousFinding[];
  /** For one group's case: somebody, in any group, has a launch with a serious vulnerability. */
  isVulnerableInFleet: boolean;
  grounds: Grounds;
  draftAt: string;
}

export interface Wishes {
  action: RuleInput["action"];
  group?: string;
  unpinned: boolean;
  /** Of every group. */
  settings: Map<string, ModeAndDelivery>;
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
function basisOf(wanted: Reviewed[], given: Case): Use[] {
  const uses = wanted.map(({ use }) => use);
  const sound = uses.filter((use) => vulnerabilitiesOf(use, given).length === 0);
  return sound.length > 0 ? sound : uses;
}

function newAllow(wanted: Reviewed[], given: Case, unpinned: boolean): RuleInput {
  const [{ key }, basis] = [given.server, basisOf(wanted, given)];
  const waiting = wanted.filter(({ review }) => review === "unreviewed");
  const unclear = launchForExactRule(
    key,
    basis,
    waiting.length > 0 ? basisOf(waiting, given) : basis,
    unpinned,
  );
  return unclear ? exactAllow(unclear) : serverAllow(key, basis, unpinned);
}

/** Beside a stricter rule, it is only for those who have no allow yet. */
function firstAllow(wanted: Reviewed[], given: Case, { group, unpinned }: Wishes): RuleInput {
  const { rules } = given.grounds.draft;
  const rule = { ...newAllow(wanted, given, unpinned), groups: group === undefined ? undefined : [group] };
  if (findBypassed(rule, rules).length === 0) return rule;
  const lacking = wanted.filter(({ review, allow }) => review === "unreviewed" && !allow);
  const served = lacking.length > 0 ? lacking : wanted;
  const places = served.map(({ use }) => ({ group: use.group, platform: use.entry.platform }));
  return withoutLoosening(newAllow(served, given, unpinned), places, rules);
}

function findingsAgainst(rule: RuleInput, wanted: Reviewed[], given: Case): SeriousFinding[] {
  const { server, findings } = given;
  // An exact rule admits its launch whatever findings it has.
  if (!isServerRule(rule)) return findings;
  const uses = wanted.map(({ use }) => use).filter(({ group }) => appliesTo(rule, group));
  const vulnerable = uses.filter((use) => vulnerabilitiesOf(use, given).length > 0);
  // A rule with no range admits any version, and one for an address admits any bridge.
  const admitted = vulnerable.filter((use) => vulnerable.length === uses.length || wouldAdmit(rule, use));
  return [
    ...admitted.flatMap((use) => vulnerabilitiesOf(use, given)),
    // One person's privileged container or broad folder is left out by the rule, and need not hold the others back.
    ...findings.filter(({ code, severity, isMalicious, people }) =>
      code === "known-vulnerability" ? isMalicious : severity === "critical" || people >= server.people,
    ),
  ];
}

/** The group that a decision is for, if the rule reaches other groups too. */
function groupApart(rule: Rule, { group, settings }: Wishes): string | undefined {
  return [...settings.keys()].some((name) => name !== group && appliesTo(rule, name)) ? group : undefined;
}

async function proposeAllow(given: Case, wishes: Wishes): Promise<Proposed> {
  const { uses, grounds } = given;
  const all = await mapPaced(uses, (use) => reviewed(use, grounds));
  const standing = standingRule(all);
  const wanted = all.filter(({ review, toExtend }) =>
    standing ? toExtend?.id === standing.id : review !== "denied",
  );
  const { rule, addedVersions, cautions }: Proposed =
    standing && isServerRule(standing)
      ? proposeUpdate(
          standing,
          basisOf(wanted, given).map(({ launch }) => launch),
          groupApart(standing, wishes),
        )
      : { rule: firstAllow(wanted, given, wishes), addedVersions: [], cautions: [] };
  const isUnchanged = rule === standing;
  const others = isUnchanged ? [] : grounds.draft.rules.filter(({ id }) => id !== standing?.id);
  return {
    rule,
    addedVersions,
    cautions: [
      ...findingsAgainst(rule, wanted, given).map(describeFinding),
      ...cautions,
      ...cautionsAbout(rule),
      ...findBypassed(rule, others).map(describeBypassed),
    ],
  };
}

/** An address whose host is a secret or a variable is no server that a rule could name. */
function proposeDeny({ server }: Case, { group }: Wishes): Proposed {
  const fields = {
    action: "deny",
    reason: "Not approved",
    groups: group === undefined ? undefined : [group],
  } satisfies RuleInput;
  const rule = { ...fields, server: server.key };
  return {
    rule: checkRule(rule).problems[0] ? exactRule(server.launch, fields) : rule,
    addedVersions: [],
    cautions: [],
  };
}

/** Whether giving the rule to every group would loosen a stricter rule, or might admit a vulnerable launch. */
function mustKeepGroups(rule: RuleInput, { grounds, isVulnerableInFleet }: Case): boolean {
  if (rule.action === "deny" || rule.groups === undefined) return false;
  const isOpenEnded = isServerRule(rule) && (rule.versions === undefined || rule.unpinned === true);
  return (
    (isOpenEnded && isVulnerableInFleet) ||
    findBypassed({ ...rule, groups: undefined }, grounds.draft.rules).length > 0
  );
}

export async function propose(given: Case, wishes: Wishes): Promise<RuleProposal> {
  const { server, uses, grounds } = given;
  const isAllow = wishes.action === "allow";
  const proposed = isAllow ? await proposeAllow(given, wishes) : proposeDeny(given, wishes);
  const { id, ...rule } = proposed.rule;
  const before = grounds.draft.rules.find((each) => each.id === id);
  const problems = checkRule(rule).problems.map(({ message }) => message);
  const reached = uses.filter(
    ({ group, entry }) => appliesTo(rule, group) && appliesOn(rule, entry.platform),
  );
  return {
    server,
    rule,
    replaces: before ? { id: before.id, rule: before, updatedAt: before.updatedAt.toISOString() } : null,
    addedVersions: proposed.addedVersions,
    draftAt: given.draftAt,
    keepsGroups: mustKeepGroups(rule, given),
    heldBack: [...new Set([...proposed.cautions, ...problems])],
    coverage: isAllow ? await coverageOf(rule, reached, grounds.draft, wishes.settings, id) : null,
    ...(await describeInUse(server.key, uses, (use) => vulnerabilitiesOf(use, given).length > 0)),
    isPartial: server.launchCount > MOST_PROPOSAL_LAUNCHES,
    patterns: patternsAbove(server.key),
  };
}
