import { launchKey } from "@ambit/launch/identity";
import {
  type ClientId,
  type Installation,
  type Launch,
  type Platform,
  type Rule,
  type Spelling,
} from "@ambit/schema";
import { managedPaths, policyClient } from "../clients/list.ts";
import { holdsLogin } from "../rules/logins.ts";
import { isGuarded } from "../rules/matching.ts";
import { usualReporterPath } from "../rules/plan.ts";
import type { LaunchInUse } from "../server-rules/allow.ts";
import { isServerRule } from "../server-rules/server-rule.ts";
import { isMendedAtStart, startOf, type WiredPolicy } from "./automatic-guard.ts";
import { createRuleFinder, type RuleFinder } from "./rule-finder.ts";

/** An installation, as far as rules and clients go by it. */
export interface ServerInUse
  extends LaunchInUse,
    Pick<Installation, "client" | "name">,
    Partial<Pick<Installation, "alsoLoadedBy" | "scope" | "path" | "transport">> {
  /** Its account's home. Only the device knows that, and there a launch is listed with the real path. */
  home?: string;
}

/** `pinned` is what the launch prefix starts in its place, where a version is all that it changes. */
type OwnSpelling = Spelling & { pinned?: string[] };

/** `home` stands in for each server's own. */
type Speller = (servers: readonly ServerInUse[], home?: string) => OwnSpelling[];

/** A NUL, or half of a surrogate pair, which no policy file can hold. */
const UNWRITABLE = /[\0\p{Cs}]/u;

/**
 * What the rules make of the servers that people have, for `compilePolicy` to list. A device gives its own, and under
 * `mdm` delivery the service gives the group's, most used first.
 */
export function spellOut(
  policy: WiredPolicy,
  platform: Platform,
  servers: readonly ServerInUse[],
  findRule?: RuleFinder,
): OwnSpelling[] {
  const spellings = createSpeller(policy, platform, findRule)(servers);
  if (policy.delivery === "reporter") return spellings;
  // A release goes to the whole group, so it holds only what its files need.
  const serverRules = new Set(policy.rules.filter(isServerRule).map(({ id }) => id));
  const listed = spellings.filter(
    ({ ruleId, plugin }) => ruleId !== undefined && (serverRules.has(ruleId) || plugin !== undefined),
  );
  return policy.mode === "monitor" ? withOneLaunchForEachAllowedName(listed, policy.rules) : listed;
}

/**
 * With no allowlist, an allowed launch matters only for its name, which denies must spare. A rule with tool choices keeps
 * every launch, so that a later deny of one leaves the choices on the others.
 */
function withOneLaunchForEachAllowedName(spellings: Spelling[], rules: Rule[]): Spelling[] {
  const allows = new Set(
    rules.filter(({ action, tools }) => action === "allow" && !tools).map(({ id }) => id),
  );
  const seen = new Set<string>();
  return spellings.filter(({ ruleId = "", client, name }) => {
    const place = `${ruleId} ${client} ${name}`;
    return !allows.has(ruleId) || (!seen.has(place) && seen.add(place));
  });
}

export function createSpeller(
  { rules, acceptances, delivery, reporterPaths, wiring }: WiredPolicy,
  platform: Platform,
  findRule: RuleFinder = createRuleFinder(rules, platform, acceptances),
): Speller {
  const reporterPath = reporterPaths[platform] ?? usualReporterPath(platform);

  const ownPaths = new Set(managedPaths(platform));

  function outcomeOf(server: ServerInUse): { outcome: string; ruleId?: string } {
    const { kind, rule } = findRule(server) ?? {};
    // Any program can be called `ambit`.
    const isAllowed =
      kind === "allowed" && rule && (!isGuarded(rule) || server.command?.[0] === reporterPath);
    return kind === "denied" || isAllowed ? { outcome: kind, ruleId: rule?.id } : { outcome: "uncovered" };
  }

  return (servers, home) => {
    const outcomesByName = new Map<string, Set<string>>();
    const found = new Map<string, { spelling: OwnSpelling; outcomes: Set<string>; isDenied: boolean }>();
    for (const server of servers) {
      const { name, scope, path = "" } = server;
      const placed = { ...server, home: home ?? server.home };
      const asMatched = policyClient(server.client)?.commandAsMatched?.(server);
      const launch = withHome(asMatched ? { ...placed, command: asMatched } : placed);
      const texts = launch.command ?? (launch.url === undefined ? [] : [launch.url]);
      if (texts.length === 0 || UNWRITABLE.test(name + texts.join(" "))) continue;
      const { outcome, ruleId } = outcomeOf(server);
      // What Ambit's own files define is nobody's choice, and would otherwise keep itself in them.
      if (outcome !== "denied" && ownPaths.has(path)) continue;
      for (const client of [server.client, ...(server.alsoLoadedBy ?? [])].map(governorOf)) {
        const plugin = scope === "plugin" ? policyClient(client)?.pluginAt?.(path) : undefined;
        const place = JSON.stringify([client, plugin, name.toLowerCase()]);
        const outcomes = outcomesByName.get(place) ?? new Set();
        outcomesByName.set(place, outcomes.add(outcome));
        const spelling: OwnSpelling = { ...launch, ruleId, client, name, plugin };
        const hasPrefix = wiring?.hasPrefix && policyClient(client)?.hooks?.prefix;
        const start = hasPrefix && outcome === "uncovered" && startOf(findRule, server);
        if (start && isMendedAtStart(start)) {
          spelling.isMendedAtStart = true;
          if (!start.isRelayed) spelling.pinned = withHome({ ...placed, ...start.pinned }).command;
        }
        found.set(JSON.stringify(spelling), { spelling, outcomes, isDenied: outcome === "denied" });
      }
    }
    const all = [...found.values()];
    // Only a launch's project can make one command both denied and not.
    const mayShare = servers.some(({ project }) => project !== undefined);
    const undenied = new Set(
      mayShare ? all.flatMap((each) => (each.isDenied ? [] : launchKey(each.spelling))) : [],
    );
    return all.map(({ spelling, outcomes, isDenied }) => {
      if (outcomes.size > 1) spelling.isNameShared = true;
      if (delivery === "mdm" && spelling.ruleId !== undefined && holdsLogin(spelling))
        spelling.hasLogin = true;
      if (isDenied && undenied.has(launchKey(spelling))) spelling.isCommandShared = true;
      return spelling;
    });
  };
}

/** The client whose files decide for this one. */
export function governorOf(client: ClientId): ClientId {
  return policyClient(client)?.readsFilesOf ?? client;
}

/** Clients that expand no variables in a policy can match only the real path. */
export function withHome({
  command,
  url,
  home,
  project,
}: Pick<ServerInUse, "command" | "url" | "home" | "project">): Launch {
  if (!command) return { url };
  if (home === undefined) return { command };
  return {
    command: command.map((word) =>
      word
        .replaceAll("${workspaceFolder}", (variable) => project ?? variable)
        .replace(/\$\{(?:HOME|USERPROFILE)\}(\/?)/g, (_whole, slash: string) =>
          slash ? `${home.replaceAll("\\", "/")}/` : home,
        ),
    ),
  };
}
