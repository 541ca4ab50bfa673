import type { ClientId, Launch, Platform, Rule } from "@ambit/schema";
import { pasteableConfig } from "./pasteable-config.ts";
import { planRules, type RulePlan } from "./plan.ts";

export interface ApprovedLaunch {
  name: string;
  /** The guard's command for a guarded rule. */
  launch: Launch;
  /** To paste into the client's own config file. */
  config: string;
}

interface Setting {
  /** All of the group's rules, which settle the name. */
  rules: readonly Rule[];
  platform: Platform;
  reporterPath?: string;
  client?: ClientId;
}

/** A catalogue asks once for each rule of one list, which must not plan that list each time. */
const plans = new WeakMap<readonly Rule[], Map<string, RulePlan>>();

/** What a developer should configure. Undefined where the rule gives no usable launch on that platform. */
export function approvedLaunch(rule: Rule, setting: Setting): ApprovedLaunch | undefined {
  const approval = planFor(setting).approvals.find((each) => each.rule.id === rule.id);
  if (!approval?.definition) return undefined;
  const { name, definition } = approval;
  return {
    name,
    launch: definition.command ? { command: definition.command } : { url: definition.url },
    config: pasteableConfig(name, definition, setting.client),
  };
}

function planFor({ rules, platform, reporterPath }: Setting): RulePlan {
  const known = plans.get(rules) ?? new Map<string, RulePlan>();
  const key = `${platform} ${reporterPath}`;
  const plan = known.get(key) ?? planRules(rules, platform, reporterPath);
  plans.set(rules, known.set(key, plan));
  return plan;
}
