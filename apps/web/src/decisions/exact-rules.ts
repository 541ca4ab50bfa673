import { fenceImage } from "@ambit/guard/fence";
import { identifyServer, launchKey, pinLaunch } from "@ambit/launch/identity";
import { isLiteralName, launchOf, matcherOf, suggestProvision, usableName } from "@ambit/policy/rules";
import type { Launch, Needs, RuleInput, ServerLaunch } from "@ambit/schema";
import { type RuleValues, ruleOf, valuesOf, writePairs } from "../rules/rule-values.ts";

/** What the approver makes of the launches. The rest of each rule is in `RuleValues`. */
export interface Shaping {
  /** A version to pin each unpinned launch to. */
  version: string;
  /** Confines a container to these needs. */
  fence?: Needs;
}

export interface Decided {
  launch: ServerLaunch;
  rule: RuleInput;
}

function namesIn(launches: ServerLaunch[], part: "names" | "envNames" | "headerNames"): string[] {
  return [...new Set(launches.flatMap((launch) => launch[part]))];
}

/** The form's starting point: the names in use, and `${VAR}` references for the secrets. */
export function suggestedValues(
  action: RuleInput["action"],
  launches: ServerLaunch[],
  proposed: Partial<RuleInput> = {},
): RuleValues {
  const { platforms, guard, tools, toolsDigest } = proposed;
  const [first, ...others] = namesIn(launches, "names");
  const name = first && usableName(first);
  const { env, headers } = suggestProvision(
    launches[0] ?? {},
    namesIn(launches, "envNames"),
    namesIn(launches, "headerNames"),
  );
  return {
    ...valuesOf({
      action,
      platforms,
      guard,
      tools,
      toolsDigest,
      name,
      aliases: [first, ...others].filter(
        (each): each is string => each !== undefined && each !== name && isLiteralName(each),
      ),
    }),
    reason: action === "allow" ? "Reviewed and approved" : "",
    env: writePairs(env, "="),
    headers: writePairs(headers, ": "),
  };
}

/** A version is often pasted with what joins it to its package's name. */
function bareVersion(typed: string): string {
  return typed.trim().replace(/^(?:@|==)/, "");
}

/** Why the typed version would pin nothing, which would approve every version instead. */
export function pinProblem(chosen: ServerLaunch[], typed: string): string | undefined {
  const pinnable = chosen.filter((launch) => !launch.pinned && pinLaunch(launch, "1.0.0"));
  return typed.trim() && pinnable.some((launch) => !pinLaunch(launch, bareVersion(typed)))
    ? "Give one exact version, such as 1.2.3."
    : undefined;
}

function shape(launch: ServerLaunch, { action, digest }: RuleValues, { version, fence }: Shaping): Launch {
  if (action === "deny") return launch;
  const base = launch.withVariables ?? launch;
  const isImage = identifyServer(base).kind === "image";
  const pin = isImage && digest ? digest : !launch.pinned && bareVersion(version);
  const pinned = (pin && pinLaunch(base, pin)) || base;
  const fenced = fence && pinned.command && fenceImage(pinned.command, fence);
  return fenced ? { command: fenced.command } : pinned;
}

/** Leaves out what only the server's other launches set. What the approver added stays. */
function ownPairs(pairs: Record<string, string>, own: string[], all: string[]): Record<string, string> {
  return Object.fromEntries(
    Object.entries(pairs).filter(([name]) => own.includes(name) || !all.includes(name)),
  );
}

function provisionFor(
  launch: ServerLaunch,
  all: ServerLaunch[],
  provide: RuleInput["provide"],
): RuleInput["provide"] {
  if (provide === false) return false;
  const seen = launch.transports.find((transport) => transport !== "stdio");
  return {
    transport: launch.url ? (provide?.transport ?? seen) : undefined,
    env: ownPairs(provide?.env ?? {}, launch.envNames, namesIn(all, "envNames")),
    headers: ownPairs(provide?.headers ?? {}, launch.headerNames, namesIn(all, "headerNames")),
  };
}

/** One rule for each chosen launch. `all` is every launch that the values were suggested from. */
export function decide(
  chosen: ServerLaunch[],
  all: ServerLaunch[],
  values: RuleValues,
  shaping: Shaping,
): Decided[] {
  return chosen.map((launch) => {
    const rule = {
      ...ruleOf({ ...values, matchBy: launch.command ? "command" : "url" }),
      ...matcherOf(shape(launch, values, shaping)),
    };
    return {
      launch,
      rule: rule.action === "allow" ? { ...rule, provide: provisionFor(launch, all, rule.provide) } : rule,
    };
  });
}

/** Pinning can turn several launches into one, which needs the variables of each. */
export function distinctRules(decided: Decided[]): RuleInput[] {
  const rules = new Map<string, RuleInput>();
  for (const { rule } of decided) {
    const key = launchKey(launchOf(rule));
    const earlier = rules.get(key)?.provide;
    const provide = earlier && rule.provide && { ...earlier, env: { ...earlier.env, ...rule.provide.env } };
    rules.set(key, provide ? { ...rule, provide } : rule);
  }
  return [...rules.values()];
}

/** The launches that a decision is about unless the approver says otherwise. */
export function undecided(action: RuleInput["action"], launches: ServerLaunch[]): ServerLaunch[] {
  const unreviewed = launches.filter((launch) => launch.review === "unreviewed");
  // A replaced or denied launch was turned down on purpose, so it is never approved by default.
  if (unreviewed.length > 0 || action === "allow") return unreviewed;
  return launches.filter((launch) => launch.review !== "denied");
}
