import { createGroupJudge, type GroupJudge, isInForce, type RuleFinder } from "@ambit/policy/release";
import type { Platform } from "@ambit/schema";
import { readFiles } from "./builds.ts";
import type { Build } from "./tables.ts";
import type { Texts } from "./texts.ts";

export async function makeJudge(
  texts: Texts,
  build: Build,
  platform: Platform,
  findRule?: RuleFinder,
): Promise<GroupJudge> {
  const policy = await texts.readRulesAndSettings(build);
  const files = await readFiles(texts, build.outputs[platform].files.filter(isInForce));
  return createGroupJudge(policy, platform, files, findRule);
}
