// Some clients take one launch for each name, and the first that a release lists has it.
import { launchKey } from "@ambit/launch/identity";
import { clientsGoingByName, createEvaluator } from "@ambit/policy/release";
import { isServerRule } from "@ambit/policy/server-rules";
import { type Platform, platforms, type Spelling } from "@ambit/schema";
import { giveWay } from "../../platform/give-way.ts";
import { groupBy, inOrderOf } from "../../platform/group-by.ts";
import { readFiles, type Version } from "../stored/builds.ts";
import { deniesAmong, type ScopedPolicy } from "../stored/policies.ts";
import type { Texts } from "../stored/texts.ts";
import { deniedBy } from "./merge.ts";

function nameOf({ client, plugin, name }: Spelling): string {
  return `${client} ${plugin} ${name.toLowerCase()}`;
}

function claimOf(spelling: Spelling): string {
  return `${spelling.name} ${launchKey(spelling)}`;
}

/** The allowed launches that want each name, in the policy's order. */
function claimantsIn(policy: ScopedPolicy | undefined, platform: Platform): Map<string, Spelling[]> {
  if (!policy?.spellings || policy.mode === "monitor") return new Map();
  const allows = new Set(policy.rules.flatMap(({ id, action }) => (action === "allow" ? id : [])));
  const claimants = policy.spellings[platform]?.filter(
    ({ client, ruleId = "", hasLogin }) =>
      clientsGoingByName.includes(client) && allows.has(ruleId) && !hasLogin,
  );
  return groupBy(claimants ?? [], nameOf);
}

/** Lists first, under each name, the launches that load with it today, so that a commoner one does not take it. */
export async function withNamesKept(
  texts: Texts,
  held: Version | undefined,
  policy: ScopedPolicy,
): Promise<ScopedPolicy> {
  if (!policy.spellings || held?.policy.delivery !== "mdm" || held.policy.mode === "monitor") return policy;
  const heldIds = new Set(held.policy.rules.map(({ id }) => id));
  // An emergency's exact deny takes a launch out of the files, and leaves its spelling.
  const mayBeVacated = deniesAmong(policy.rules).some((deny) => !isServerRule(deny) && !heldIds.has(deny.id));
  const spellings = { ...policy.spellings };
  for (const platform of platforms) {
    const earlier = claimantsIn(held.policy, platform);
    const files = held.build.outputs[platform].files.filter(({ client }) =>
      clientsGoingByName.includes(client),
    );
    const moved = new Map<Spelling, Spelling | undefined>();
    let evaluator: ReturnType<typeof createEvaluator> | undefined;
    for (const [name, rivals] of claimantsIn(policy, platform)) {
      if (rivals.length === 1) continue;
      await giveWay();
      const before = earlier.get(name) ?? [];
      const isAsBefore =
        rivals.length === before.length && rivals.every((each, index) => each === before[index]);
      if (isAsBefore && !mayBeVacated) continue;
      const evaluate = (evaluator ??= createEvaluator(await readFiles(texts, files), platform));
      // A plugin's server is judged by its path, which a spelling lacks.
      const holders = rivals.filter((each) => each.plugin ?? evaluate(each)?.verdict === "allowed");
      const ordered = [...new Set([...inOrderOf(before.map(claimOf), holders, claimOf), ...rivals])];
      for (const [index, each] of rivals.entries()) moved.set(each, ordered[index]);
    }
    if (moved.size > 0) spellings[platform] = spellings[platform]?.map((each) => moved.get(each) ?? each);
  }
  return { ...policy, spellings };
}

function deniedIn(policy: ScopedPolicy | undefined, platform: Platform): Spelling[] {
  return policy?.spellings?.[platform]?.filter(deniedBy(policy.rules)) ?? [];
}

/** What the fleet decides in a release at somebody's cost: who gets a contested name anew, and which names are no longer denied. */
export function namesChangingHands(before: ScopedPolicy | undefined, after: ScopedPolicy): string[] {
  const changes = platforms.flatMap((platform) => {
    const earlier = claimantsIn(before, platform);
    const given = [...claimantsIn(after, platform)].flatMap(([name, [first, second]]) => {
      const [holder] = earlier.get(name) ?? [];
      return first && second && (!holder || claimOf(holder) !== claimOf(first))
        ? `${name} ${claimOf(first)}`
        : [];
    });
    const denied = new Set(
      deniedIn(before, platform).flatMap((each) => (each.isNameShared ? [] : nameOf(each))),
    );
    const lifted = deniedIn(after, platform)
      .flatMap((each) => (each.isNameShared ? nameOf(each) : []))
      .filter((name) => denied.has(name));
    return [...given, ...lifted].map((change) => `${platform} ${change}`);
  });
  return [...new Set(changes)].sort();
}
