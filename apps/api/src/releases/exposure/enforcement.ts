import { launchKey } from "@ambit/launch/identity";
import { policyClient } from "@ambit/policy/clients";
import {
  canEnforceByHook,
  createGroupJudge,
  createRuleFinder,
  type GroupJudge,
  isInForce,
} from "@ambit/policy/release";
import { clientLabels, type Exposure, type GroupPolicy, REDACTED, type Rule } from "@ambit/schema";
import { giveWay } from "../../platform/give-way.ts";
import { readFiles } from "../stored/builds.ts";
import type { CurrentRelease } from "../stored/current.ts";
import type { Texts } from "../stored/texts.ts";
import type { Loaded } from "./installations.ts";

export type Gap = Pick<Exposure["items"][number], "cause" | "reason" | "fix">;

/** The released deny of a server. With a gap, its client loads it all the same. */
export interface Enforcement {
  deny: Rule;
  gap?: Gap;
}

type Enforcer = (loaded: Loaded) => Enforcement | undefined;

const REMOVE = "Have it removed from the config.";

function unenforced(reason: string, fix: string): Gap {
  return { cause: "not enforced", reason, fix };
}

function whyUnenforced({ server, namesakes }: Loaded, { mode, delivery }: GroupPolicy, deny: Rule): Gap {
  const label = clientLabels[server.client];
  const client = policyClient(server.client);
  if (!client?.evaluator) return unenforced(`No file on the device can stop a server in ${label}.`, REMOVE);
  if (namesakes.length > 0)
    return unenforced(
      `${label} can stop this launch only by its name, which another of their servers has.`,
      "Have it removed, or the other server renamed.",
    );
  if (delivery === "reporter") return unenforced(`${label} cannot be told to stop this launch.`, REMOVE);
  const otherwise =
    mode === "monitor" ? "Use reporter delivery or allowlist mode." : "Use reporter delivery.";
  if (client.coverage.denylist === "detected only")
    return unenforced(`${label} has no list of denied launches.`, otherwise);
  if (launchKey(server).includes(REDACTED))
    return unenforced("The launch holds a secret, so no policy file can list it.", otherwise);
  return unenforced(
    "The release's files do not list this spelling.",
    deny.server === undefined ? otherwise : "Publish again, and ship the new files.",
  );
}

const OLD_REPORTER = unenforced(
  "The device's reporter is too old to block this spelling.",
  "Upgrade the reporter.",
);

/** By the device's own word, since the guard needs an installed reporter that is new enough. */
function isHooked({ proof, server }: Loaded): boolean {
  const { state = "off", leftOut = [] } = proof?.automaticGuard ?? {};
  return state !== "off" && !leftOut.includes(server.client);
}

function guardFix({ automaticGuard }: GroupPolicy): string {
  return automaticGuard
    ? "Run `ambit install` on the device, from the newest reporter, to give it the automatic guard."
    : "Turn the automatic guard on for the group.";
}

async function createEnforcer(
  texts: Texts,
  { build }: CurrentRelease,
  { platform }: Loaded,
): Promise<Enforcer> {
  const policy = await texts.readRulesAndSettings(build);
  const files = await readFiles(texts, build.outputs[platform].files.filter(isInForce));
  const findDeny = createRuleFinder(policy.rules, platform);
  const judge = createGroupJudge({ ...policy, automaticGuard: false }, platform, files);
  let byFilesAlone: GroupJudge | undefined;
  return (loaded) => {
    const { server, namesakes, canSpell } = loaded;
    const { kind, rule: deny } = findDeny(server) ?? {};
    if (kind !== "denied" || !deny) return undefined;
    const canHook = canEnforceByHook(server.client, platform);
    if (canHook && policy.automaticGuard && isHooked(loaded)) return { deny };
    if (!judge(server, namesakes).enforced) {
      const gap = whyUnenforced(loaded, policy, deny);
      return {
        deny,
        gap: canHook && policy.delivery === "reporter" ? { ...gap, fix: guardFix(policy) } : gap,
      };
    }
    if (canSpell || policy.delivery === "mdm") return { deny };
    byFilesAlone ??= createGroupJudge({ ...policy, delivery: "mdm" }, platform, files);
    return byFilesAlone(server).enforced ? { deny } : { deny, gap: OLD_REPORTER };
  };
}

/** Gives a function that says what its group's release does about a server. Undefined where that denies nothing of it. */
export function createEnforcementFinder(
  texts: Texts,
  current: Map<string, CurrentRelease>,
): (loaded: Loaded) => Promise<Enforcement | undefined> {
  const enforcers = new Map<string, Enforcer>();
  return async (loaded) => {
    const release = current.get(loaded.group);
    if (!release) return undefined;
    const place = `${release.build.policy} ${release.build.builtBy} ${loaded.platform}`;
    const enforcer = enforcers.get(place) ?? (await createEnforcer(texts, release, loaded));
    enforcers.set(place, enforcer);
    await giveWay();
    return enforcer(loaded);
  };
}

export async function readReleasedDenies(
  texts: Texts,
  current: Map<string, CurrentRelease>,
): Promise<Rule[]> {
  const denies = new Set<Rule>();
  for (const { build } of current.values())
    for (const deny of await texts.readDenies(build)) denies.add(deny);
  return [...denies];
}
