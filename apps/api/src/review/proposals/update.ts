import { exactVersionOf, identifyServer, launchKey, splitKey } from "@ambit/launch/identity";
import { definitionOf, isGuarded } from "@ambit/policy/rules";
import { extendRule, type LaunchInUse, type ServerRule } from "@ambit/policy/server-rules";
import type { Rule, RuleInput } from "@ambit/schema";
import { copyOfRule } from "./stricter-rules.ts";

export interface Proposed {
  /** With the id of the draft's rule, where it takes that one's place. */
  rule: RuleInput & { id?: string };
  addedVersions: string[];
  /** Why it should not be saved unread. */
  cautions: string[];
}

/** An image's version is its digest. */
function lackOfDigests({ server, digests = {} }: ServerRule, versions: string[]): string[] {
  if (Object.keys(digests).length === 0 || splitKey(server).kind === "image") return [];
  return versions.map((version) => `Its rule has digests, and version ${version} would run without one.`);
}

function changeOfGuardedLaunch(before: RuleInput, after: RuleInput): string[] {
  const [was, now] = [before, after].map(definitionOf);
  if (!isGuarded(before) || !was || !now || launchKey(was) === launchKey(now)) return [];
  const { imageDigest, version = imageDigest } = identifyServer(now);
  return [`The guard would start version ${version} for everyone who has this server.`];
}

/** Admits these launches' versions. With `onlyFor`, that group gets a rule of its own, and the standing one stays as it is. */
export function proposeUpdate(
  standing: Rule & ServerRule,
  launches: LaunchInUse[],
  onlyFor?: string,
): Proposed {
  const addedVersions: string[] = [];
  let extended = standing;
  for (const { command, url, project } of launches) {
    const wider = extendRule(extended, { command, url, project });
    if (!wider) continue;
    addedVersions.push(exactVersionOf(identifyServer({ command, url, project })) ?? "");
    extended = wider;
  }
  const cautions = lackOfDigests(standing, addedVersions);
  if (onlyFor !== undefined && addedVersions.length > 0)
    return { rule: copyOfRule(standing, addedVersions, onlyFor), addedVersions, cautions };
  return {
    rule: extended,
    addedVersions,
    cautions: [...changeOfGuardedLaunch(standing, extended), ...cautions],
  };
}
