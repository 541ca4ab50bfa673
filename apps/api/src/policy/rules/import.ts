import { asServerRules, importPolicyFile } from "@ambit/policy/import";
import { renameVariables } from "@ambit/policy/rules";
import { describeRule } from "@ambit/policy/server-rules";
import type { Parsed, RuleRepeat } from "@ambit/schema";
import type { Author, Context } from "../../platform/service/context.ts";
import { editDraft } from "../groups/draft-edit.ts";
import { chooseGroups, readGroupNames } from "../groups/queries.ts";
import { KEEPS_REASON, STAYS_PROVIDED } from "./merge.ts";
import { refuseBadRules } from "./validation.ts";
import { saveRules, separateRepeats } from "./writes.ts";

export async function importRules(
  context: Context,
  author: Author,
  body: Parsed<"POST /rules/import", "body">,
): Promise<Parsed<"POST /rules/import", "response">> {
  const { content, fileName, groups, platforms, variables, asServers, dryRun } = body;
  const imported = importPolicyFile(content);
  const newNames = new Map(Object.entries(variables));
  const inputs = (asServers ? asServerRules(imported.rules) : imported.rules).map((rule) => ({
    ...renameVariables(rule, (name) => newNames.get(name)),
    groups,
    platforms,
    ...(fileName && { reason: `Imported from ${fileName}` }),
  }));
  const skipped = imported.skipped.map(({ item, reason }) => ({ entry: item, reason }));
  return editDraft(context, author, async (edit) => {
    const known = await readGroupNames(edit.tx);
    chooseGroups(known, groups);
    if (newNames.size > 0) refuseBadRules(inputs, known);
    const { fresh, merged, existing, repeats } = await separateRepeats(edit.tx, inputs);
    if (!dryRun) await saveRules(edit, [...fresh, ...merged]);
    return {
      rules: fresh,
      existing: existing.length,
      merged,
      skipped: [...skipped, ...repeats.flatMap(lossesOf)],
    };
  });
}

/** A file gives no reason and does not ask for a server to be withdrawn: the import filled those in. */
function lossesOf({ after, leftOut }: RuleRepeat): { entry: string; reason: string }[] {
  return leftOut
    .filter((sentence) => sentence !== KEEPS_REASON && sentence !== STAYS_PROVIDED)
    .map((sentence) => ({
      entry: after.name ?? describeRule(after),
      reason: `The draft has a rule for this launch. ${sentence}`,
    }));
}
