// A client's verdict from files that list only a few launches, as a device's own do under `reporter` delivery.
import type { Platform, Rule, Spelling } from "@ambit/schema";
import { policyClient } from "../clients/list.ts";
import type { ClientVerdict } from "../clients/verdicts.ts";
import { planRules, type RulePlan } from "../rules/plan.ts";
import { mayExpand } from "../rules/variables.ts";
import type { WiredPolicy } from "./automatic-guard.ts";
import { settingsOf } from "./compile.ts";
import { withoutOwnPaths } from "./families.ts";
import { createEvaluator } from "./judge.ts";
import { inDeviceOrder } from "./rivals.ts";
import type { RuleFinder } from "./rule-finder.ts";
import { createSpeller, governorOf, type ServerInUse, withHome } from "./spell-out.ts";
import { withSpellings } from "./with-spellings.ts";

export type DeviceEvaluator = (server: ServerInUse, rivals: ServerInUse[]) => ClientVerdict | undefined;

/** Reports write the home as a variable, where a device lists the path itself. */
const SOME_HOME: Record<Platform, string> = {
  macos: "/Users/account",
  linux: "/home/account",
  windows: "C:\\Users\\account",
};

/** All that a device's files and its client go by, apart from the rule and the person's own folders. */
function placeOf(server: ServerInUse): string {
  const { client, alsoLoadedBy, name, scope, transport, path, project = "", command = [], url } = server;
  const launch = [project, ...command].map(withoutOwnPaths);
  return [client, alsoLoadedBy, name, scope, transport, path, url, ...launch].join("\0");
}

function providesOwnPath({ provide }: Rule): boolean {
  return (provide || undefined)?.command?.some(mayExpand) ?? false;
}

/**
 * Once the rules have spoken, a device lists one folder of the home as it does any other. So the many launches that differ
 * only in that share one answer, without which the largest preview takes three times as long.
 */
export function createDeviceEvaluator(
  policy: WiredPolicy,
  platform: Platform,
  findRule: RuleFinder,
): DeviceEvaluator {
  const settings = settingsOf(policy, platform);
  const spell = createSpeller(policy, platform, findRule);
  const partOfPlan = indexPlan(planRules(policy.rules, platform, policy.reporterPaths[platform]));
  const home = policy.delivery === "reporter" ? SOME_HOME[platform] : undefined;
  const answers = new Map<string, { verdict: ClientVerdict | undefined }>();

  function evaluate(server: ServerInUse, rivals: ServerInUse[]): ClientVerdict | undefined {
    const client = policyClient(governorOf(server.client));
    if (!client?.evaluator) return undefined;
    const spellings = spell(inDeviceOrder([...rivals, server]), home);
    const plan = withSpellings(partOfPlan(server, findRule(server)?.rule, spellings), spellings);
    const own = client.emit({ ...settings, ...plan }).files.map((file) => ({ client: client.id, ...file }));
    return createEvaluator(own, platform)({ ...server, ...withHome({ ...server, home }) });
  }

  return (server, rivals) => {
    const { kind, rule } = findRule(server) ?? {};
    const isAlike = rule && (kind === "allowed" || kind === "denied") && !providesOwnPath(rule);
    if (rivals.length > 0 || !isAlike) return evaluate(server, rivals);
    const question = `${rule.id} ${placeOf(server)}`;
    const answer = answers.get(question) ?? { verdict: evaluate(server, []) };
    answers.set(question, answer);
    return answer.verdict;
  };
}

/** Gives the part of a plan that bears on one server: its own rule and its rivals', those that have its name, and denied URLs. */
function indexPlan(
  plan: RulePlan,
): (server: ServerInUse, rule: Rule | undefined, spellings: Spelling[]) => RulePlan {
  const approvals = indexByRuleAndName(plan.approvals);
  const provided = indexByRuleAndName(plan.provided);
  const denials = indexByRuleAndName(plan.denials);
  const deniedUrls = plan.denials.filter(({ launch }) => launch.url !== undefined);
  return ({ name, url }, rule, spellings) => {
    const ruleIds = [rule?.id, ...spellings.map(({ ruleId }) => ruleId)];
    const keys = [`name ${name.toLowerCase()}`, ...ruleIds.map((id) => `rule ${id}`)];
    return {
      ...plan,
      // Its spellings are as new as its denies.
      findDeny: () => undefined,
      approvals: approvals(keys),
      // Whether anything at all is provided decides what exclusive mode does.
      provided: [...new Set([...plan.provided.slice(0, 1), ...provided(keys)])],
      denials: [...denials(keys), ...(url !== undefined && rule?.serverUrl !== undefined ? deniedUrls : [])],
    };
  };
}

/** The items keep their order. */
function indexByRuleAndName<Item extends { rule: Rule; name?: string }>(
  items: Item[],
): (keys: string[]) => Item[] {
  const places = new Map<string, number[]>();
  for (const [place, { rule, name = rule.name ?? "" }] of items.entries()) {
    const names = [name, ...(rule.aliases ?? [])].map((each) => `name ${each.toLowerCase()}`);
    for (const key of [`rule ${rule.id}`, ...names])
      if (!places.get(key)?.push(place)) places.set(key, [place]);
  }
  return (keys) =>
    [...new Set(keys.flatMap((key) => places.get(key) ?? []))]
      .sort((one, other) => one - other)
      .flatMap((place) => items[place] ?? []);
}
