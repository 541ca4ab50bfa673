// The findings that follow from rules, advisories, alerts and known-bad skills, and so need no new upload.
import type { BadSkill, Flaw, NamedPackage } from "@ambit/findings/advisories";
import { badSkillFinding, matchAdvisories, packageFindings, packagesOf } from "@ambit/findings/advisories";
import { raise } from "@ambit/findings/catalogue";
import type { PlacedLaunch, ServerIdentity } from "@ambit/launch/identity";
import { formatLaunch, identifyServer, splitKey } from "@ambit/launch/identity";
import { ruleMatches } from "@ambit/policy/rules";
import type { Finding, Installation, Platform, Rule } from "@ambit/schema";
import { limits } from "@ambit/schema";
import { causeId } from "../../fleet/inventory/ids.ts";
import { findings } from "../../fleet/inventory/tables.ts";
import { cleanText } from "../../platform/database/clean-text.ts";
import { contentId } from "../../platform/database/content-id.ts";
import { only } from "../../platform/database/database.ts";
import type { GroupDraft } from "./draft.ts";
import type { Grounds } from "./grounds.ts";
import { idsOfRecords } from "./grounds.ts";

/** A finding on one account, with the fleet's finding that it is an occurrence of. */
export interface Assessed {
  finding: Finding;
  row: typeof findings.$inferInsert;
}

/** A launch as one machine has it. */
export type LaunchOnDisk = { launch: PlacedLaunch; platform: Platform } & Pick<
  Installation,
  "digest" | "installedVersion"
>;

function assessed(
  finding: Finding,
  serverKey: string | undefined,
  more: Partial<Assessed["row"]> = {},
): Assessed {
  const { code, severity, subject, evidence, fix } = finding;
  const id = causeId({ code, severity, serverKey, subject: more.subject ?? subject });
  const serverId = serverKey && contentId(serverKey);
  const about = { isAssessed: true, bridge: null, advisoryIds: [], isMalicious: false };
  return { finding, row: { id, code, severity, serverId, subject, evidence, fix, ...about, ...more } };
}

/** A stored finding is one flaw's alone, even once the records that it names have turned out to be several flaws. */
function ownerOf(stored: typeof findings.$inferSelect, flaws: Flaw[], serverKey: string): Flaw | undefined {
  function named(names: (string | null)[]): Flaw | undefined {
    return flaws.find(({ id, aliases }) => [id, ...aliases].some((name) => names.includes(name)));
  }
  return (
    flaws.find((flaw) => idsOfRecords(flaw, serverKey).includes(stored.id)) ??
    named([stored.subject]) ??
    named(stored.advisoryIds)
  );
}

/** A flaw keeps the finding that it has, whichever of its records came first and whatever their severities become. */
function lastingId(
  { vulnerabilities, acceptedIds }: Grounds,
  flaw: Flaw,
  flaws: Flaw[],
  serverKey: string,
): string {
  const names = [flaw.id, ...flaw.aliases];
  const stored = (vulnerabilities.get(contentId(serverKey)) ?? [])
    .filter(({ subject, advisoryIds }) =>
      [subject, ...advisoryIds].some((name) => names.includes(name ?? "")),
    )
    .filter((finding) => ownerOf(finding, flaws, serverKey) === flaw);
  const ids = [...stored.map(({ id }) => id), ...idsOfRecords(flaw, serverKey)];
  return ids.find((id) => acceptedIds.has(id)) ?? only(ids);
}

function advisoriesOn(named: NamedPackage, identity: ServerIdentity, grounds: Grounds): Assessed[] {
  const flaws = grounds.flaws.get(named.key);
  if (!flaws) return [];
  const bridge = named.key === identity.key ? null : splitKey(named.key).name;
  return packageFindings(named, flaws).map((finding) => {
    const flaw = flaws.find(({ id }) => id === finding.subject);
    if (finding.code === "unknown-version" || !flaw) {
      const unknown = matchAdvisories(flaws, named).filter(({ status }) => status === "unknown");
      const advisoryIds = unknown.flatMap(({ advisory }) => (advisory as Flaw).records.map(({ id }) => id));
      return assessed(finding, identity.key, { bridge, advisoryIds });
    }
    return assessed(finding, identity.key, {
      id: lastingId(grounds, flaw, flaws, identity.key),
      bridge,
      advisoryIds: flaw.records.map(({ id }) => id),
      isMalicious: flaw.malicious,
      // People have different versions, so the fleet's finding names none.
      evidence: `${flaw.summary} (${[flaw.id, ...flaw.aliases.slice(0, 1)].join(", ")}).`,
    });
  });
}

/** Another digest of an image is another launch, which no rule matches, so it is held against the server's rules. */
function driftOf({ launch, digest }: LaunchOnDisk, identity: ServerIdentity, allows: Rule[]): Finding[] {
  if (digest === undefined) return [];
  const matching = allows.filter((rule) => rule.server !== undefined || ruleMatches(rule, launch));
  const binding =
    matching.length === 0 && identity.kind === "image" ? allows.filter((rule) => rule.digest) : matching;
  const approved = binding.map((rule) => rule.digests?.[identity.version ?? ""] ?? rule.digest ?? digest);
  if (approved.length === 0 || approved.includes(digest)) return [];
  const evidence = `The approved digest is ${approved.at(-1)}, and ${digest} was found.`;
  return [raise("digest-drift", { subject: digest, evidence })];
}

/** An exact deny is got past by any other spelling. A server rule is not, and leaves other versions open on purpose. */
function relaunchOf(launch: PlacedLaunch, identity: ServerIdentity, draft: GroupDraft): Finding[] {
  const about = draft.rulesAbout(identity.key);
  const ofAddress = identity.kind === "url" ? draft.ruleFor({ url: identity.name }) : undefined;
  const isDenied = [...about, ofAddress].some((rule) => rule?.action === "deny" && rule.server === undefined);
  if (!isDenied || about.some(({ action }) => action === "allow") || draft.reviewOf(launch) !== "unreviewed")
    return [];
  const subject = cleanText(formatLaunch(launch).slice(0, limits.textLength));
  return [
    raise("denied-server-relaunched", {
      subject,
      evidence: "The server is denied, and no rule matches this launch of it.",
    }),
  ];
}

export function assessLaunch(onDisk: LaunchOnDisk, group: string, grounds: Grounds): Assessed[] {
  const identity = identifyServer(onDisk.launch);
  const draft = grounds.draft.of(group, onDisk.platform);
  const allows = draft.rulesAbout(identity.key).filter(({ action }) => action === "allow");
  const others = [
    ...driftOf(onDisk, identity, allows),
    ...relaunchOf(onDisk.launch, identity, draft),
    ...(grounds.alerts.get(identity.key) ?? []).map(({ code, subject, evidence }) =>
      raise(code, { subject, evidence }),
    ),
  ];
  return [
    ...packagesOf(onDisk.launch, onDisk.installedVersion).flatMap((named) =>
      advisoriesOn(named, identity, grounds),
    ),
    ...others.map((finding) => assessed(finding, identity.key)),
  ];
}

/** Each version of a skill is a finding of its own. */
export function assessSkill(skill: Parameters<typeof badSkillFinding>[0], badSkills: BadSkill[]): Assessed[] {
  const finding = badSkillFinding(skill, badSkills);
  if (!finding) return [];
  const subject = skill.digest ? `${skill.name} (${skill.digest.slice(0, 19)})` : skill.name;
  return [assessed(finding, undefined, { subject })];
}
