import { launchKey, rememberLast } from "@ambit/launch/identity";
import { policyClient } from "@ambit/policy/clients";
import { canEnforceByHook, createRuleFinder, holdsLogin, rivalsOf } from "@ambit/policy/release";
import {
  clientLabels,
  type Delivery,
  type Exposure,
  type GroupPolicy,
  type Platform,
  REDACTED,
  type Rule,
} from "@ambit/schema";
import type { Database } from "../../platform/database/database.ts";
import { giveWay } from "../../platform/give-way.ts";
import { type CurrentRelease, readUnpublishedGroups } from "../stored/current.ts";
import { type HeldRelease, heldRelease } from "../stored/devices.ts";
import { readArrivals } from "../stored/held.ts";
import { makeJudge } from "../stored/judges.ts";
import type { Build } from "../stored/tables.ts";
import type { Texts } from "../stored/texts.ts";
import type { Loaded } from "./installations.ts";

export type Gap = Pick<Exposure["items"][number], "cause" | "reason" | "fix">;

/** The released deny of a server. With a gap, its client loads it all the same. */
export interface Enforcement {
  deny: Rule;
  release: HeldRelease;
  delivery: Delivery;
  gap?: Gap;
}

type Enforcer = (loaded: Loaded) => Omit<Enforcement, "release"> | undefined;

const REMOVE = "Have it removed from the config.";

function unenforced(reason: string, fix: string): Gap {
  return { cause: "not enforced", reason, fix };
}

function whyUnenforced({ server, namesakes }: Loaded, { mode, delivery }: GroupPolicy, deny: Rule): Gap {
  const label = clientLabels[server.client];
  const client = policyClient(server.client);
  if (!client?.evaluator) return unenforced(`No file on the device can stop a server in ${label}.`, REMOVE);
  if (rivalsOf(server, namesakes)?.byName.length)
    return unenforced(
      `${label} can stop this launch only by its name, which another server on the device has.`,
      "Have it removed, or the other server renamed.",
    );
  if (delivery === "reporter") return unenforced(`${label} cannot be told to stop this launch.`, REMOVE);
  const otherwise =
    mode === "monitor" ? "Use reporter delivery or allowlist mode." : "Use reporter delivery.";
  if (client.coverage.denylist === "detected only")
    return unenforced(`${label} has no list of denied launches.`, otherwise);
  if (launchKey(server).includes(REDACTED))
    return unenforced("The launch holds a secret, so no policy file can list it.", otherwise);
  if (holdsLogin(server))
    return unenforced(
      "The launch holds a login, so the group's files can stop it only by a name that no other server has.",
      otherwise,
    );
  return unenforced(
    "The release's files do not list this spelling.",
    deny.server === undefined ? otherwise : "Publish again, and ship the new files.",
  );
}

const OLD_REPORTER = unenforced(
  "The device's reporter is too old to block this spelling.",
  "Upgrade the reporter.",
);

function guardFix({ automaticGuard }: GroupPolicy): string {
  return automaticGuard
    ? "Run `ambit install` on the device, from the newest reporter, to give it the automatic guard."
    : "Turn the automatic guard on for the group.";
}

function stillStarts({ server }: Loaded): Gap {
  const reason = `The guard refuses its calls, but ${clientLabels[server.client]} still starts it.`;
  return { cause: "calls refused", reason, fix: REMOVE };
}

async function createEnforcer(texts: Texts, build: Build, platform: Platform): Promise<Enforcer> {
  const policy = await texts.readRulesAndSettings(build);
  const findRule = rememberLast(createRuleFinder(policy.rules, platform, policy.acceptances));
  const judge = await makeJudge(texts, build, platform, findRule);

  function gapOf(loaded: Loaded, deny: Rule): Gap | undefined {
    const { server, namesakes, abilities } = loaded;
    // Only by the device's own word, since the guard needs an installed reporter that is new enough.
    const { automaticGuard = { state: "off" } as const, canSpell } = abilities;
    const judgement = judge(server, namesakes, { automaticGuard, canSpell });
    if (judgement.enforced) return judgement.stillStarts && stillStarts(loaded);
    if (judge(server, namesakes, { automaticGuard }).enforced) return OLD_REPORTER;
    const gap = whyUnenforced(loaded, policy, deny);
    const canHook = policy.delivery === "reporter" && canEnforceByHook(server.client, platform);
    return canHook ? { ...gap, fix: guardFix(policy) } : gap;
  }

  return (loaded) => {
    const { kind, rule: deny } = findRule(loaded.server) ?? {};
    if (kind !== "denied" || !deny) return undefined;
    return { deny, delivery: policy.delivery, gap: gapOf(loaded, deny) };
  };
}

/** Gives a function that says what its device's release does about a server. Undefined where that denies nothing of it. */
export function createEnforcementFinder(
  db: Database,
  texts: Texts,
  current: Map<string, CurrentRelease>,
): (loaded: Loaded) => Promise<Enforcement | undefined> {
  const releases = new Map<string, HeldRelease | undefined>();
  const enforcers = new Map<string, Enforcer>();
  return async (loaded) => {
    const { group, kept, platform } = loaded;
    const arrival = JSON.stringify([group, kept]);
    if (!releases.has(arrival)) releases.set(arrival, await heldRelease(db, texts, kept, current.get(group)));
    const release = releases.get(arrival);
    if (!release) return undefined;
    const place = `${release.build.policy} ${release.build.builtBy} ${platform}`;
    const enforcer = enforcers.get(place) ?? (await createEnforcer(texts, release.build, platform));
    enforcers.set(place, enforcer);
    await giveWay();
    const enforcement = enforcer(loaded);
    return enforcement && { ...enforcement, release };
  };
}

/** Those of these releases, and of the policies that devices keep in groups that were never published to. */
export async function readReleasedDenies(
  db: Database,
  texts: Texts,
  current: Map<string, CurrentRelease>,
): Promise<Rule[]> {
  const builds: Pick<Build, "denies" | "policy">[] = [...current.values()].map(({ build }) => build);
  for (const group of await readUnpublishedGroups(db))
    for (const { kept } of await readArrivals(db, group)) if (kept) builds.push(kept);
  const denies = new Set<Rule>();
  for (const build of builds) for (const deny of await texts.readDenies(build)) denies.add(deny);
  return [...denies];
}
