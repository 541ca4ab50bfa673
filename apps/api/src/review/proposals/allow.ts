import { identifyServer, launchKey, pinLaunch } from "@ambit/launch/identity";
import { withVariables } from "@ambit/launch/redaction";
import { isImpersonal, suggestProvision, usableName } from "@ambit/policy/rules";
import type { LaunchInUse, ServerRule } from "@ambit/policy/server-rules";
import { mendLaunch, proposeRule, usualLaunch, whyNotCovered } from "@ambit/policy/server-rules";
import type { Launch, Provision, RuleInput } from "@ambit/schema";
import { commonest } from "../../platform/group-by.ts";
import { byPeople, countPeople, type Use } from "../servers/uses.ts";
import { exactRule } from "./exact-rule.ts";

const REASON = "Reviewed and approved";

/** As it will be once its secrets and findings are put right, so that doing so needs no second approval. */
function putRight({ command, url, project }: LaunchInUse): LaunchInUse {
  return { ...withVariables({ command, url }), project };
}

/** Where nobody names a version, the rule names those in people's caches, so that they have one to pin. */
function narrowestRule(server: string, uses: Use[], unpinned: boolean): ServerRule {
  const rule = proposeRule(
    server,
    uses.map(({ launch }) => putRight(launch)),
    { unpinned },
  );
  if (rule.versions !== undefined || unpinned) return rule;
  const cached = uses.flatMap(
    ({ launch, entry }) =>
      (entry.installedVersion && pinLaunch(putRight(launch), entry.installedVersion)) || [],
  );
  return cached.length === 0 ? rule : proposeRule(server, cached);
}

function sharedByMost(uses: Use[], valuesOf: (use: Use) => string[]): string[] {
  const half = countPeople(uses) / 2;
  const each = uses.flatMap((use) => valuesOf(use).map((value) => ({ value, personIds: use.personIds })));
  return byPeople(each, ({ value }) => value).flatMap(({ key, people }) => (people > half ? key : []));
}

/** Many servers need a subcommand or an option. It is handed to others only if several people have just the same. */
function sharedCommand(rule: ServerRule, uses: Use[]): string[] | undefined {
  const [shared] = byPeople(
    uses.filter(({ pathsVary }) => !pathsVary),
    ({ id }) => id,
  );
  if (!shared || shared.people < 2 || shared.people <= countPeople(uses) / 2) return undefined;
  const launch = mendLaunch(rule, putRight(shared.items[0].launch));
  if (!launch?.command || !isImpersonal(launch)) return undefined;
  const { kind, serverArguments } = identifyServer(launch);
  const usual = usualLaunch(rule);
  const saysMore = !usual || (serverArguments.length > 0 && launchKey(usual) !== launchKey(launch));
  return saysMore && kind !== "url" && kind !== "script" ? launch.command : undefined;
}

/** A variable for each setting that most of its people have. */
function provisionFor(launch: Launch, uses: Use[]): Provision {
  if (launch.command)
    return suggestProvision(
      launch,
      sharedByMost(uses, ({ entry }) => entry.envNames),
      [],
    );
  const direct = uses.filter((use) => use.launch.url !== undefined);
  const [transport] = commonest(direct, ({ entry }) => entry.transport);
  const headerNames = sharedByMost(direct, ({ entry }) => entry.headerNames);
  return {
    ...suggestProvision(launch, [], headerNames),
    transport: transport === "stdio" ? undefined : transport,
  };
}

/** A plugin's server has the plugin's name in front of its own. */
function nameOf(uses: Use[]): string | undefined {
  const [name] = commonest(uses, ({ entry }) => entry.name.split(":").at(-1));
  return name ? usableName(name) : undefined;
}

/** Whether the rule lets this launch run, at once or after its user has made the changes that Ambit asks for. */
export function wouldAdmit({ server, versions, unpinned }: ServerRule, { launch, entry }: Use): boolean {
  const own = putRight(launch);
  const pinned = entry.installedVersion && pinLaunch(own, entry.installedVersion);
  return [own, pinned || own].some((each) => !whyNotCovered({ server, versions, unpinned }, each));
}

/** The commonest launch that is waiting, where an exact rule is the only kind that could cover anyone. */
export function launchForExactRule(
  server: string,
  uses: Use[],
  waiting: Use[],
  unpinned: boolean,
): Use | undefined {
  const isUnclear = uses.every(
    ({ launch }) => whyNotCovered({ server }, putRight(launch))?.cause === "unclear",
  );
  return isUnclear
    ? waiting.find(({ launch, pathsVary }) => !pathsVary && (unpinned || identifyServer(launch).pinned))
    : undefined;
}

export function exactAllow(use: Use): RuleInput {
  const provide = isImpersonal(use.launch) && provisionFor(use.launch, [use]);
  return exactRule(use.launch, { action: "allow", name: nameOf([use]), reason: REASON, provide });
}

export function serverAllow(server: string, uses: Use[], unpinned: boolean): RuleInput {
  const rule = narrowestRule(server, uses, unpinned);
  const command = sharedCommand(rule, uses);
  const provided = command ? { command } : usualLaunch(rule);
  // A program at somebody's own path is of no use to anyone else.
  const provide = provided && isImpersonal(provided) && { ...provisionFor(provided, uses), command };
  return { action: "allow", ...rule, name: nameOf(uses), reason: REASON, provide };
}
