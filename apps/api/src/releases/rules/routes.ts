import { checkRule } from "@ambit/policy/rules";
import { type DraftRule, hasRole } from "@ambit/schema";
import { eq } from "drizzle-orm";
import { only } from "../../platform/database/database.ts";
import { forbidden, found } from "../../platform/errors.ts";
import type { Api } from "../../platform/service/api.ts";
import type { Context } from "../../platform/service/context.ts";
import { datesAsText } from "../../platform/time.ts";
import { editDraft } from "../../policy/groups/draft-edit.ts";
import { readGroupNames } from "../../policy/groups/queries.ts";
import { changeGroup } from "../../policy/groups/writes.ts";
import { describeBypassed, findBypassedByAdding } from "../../policy/rules/bypassed.ts";
import { importRules } from "../../policy/rules/import.ts";
import { type RuleRow, readDraftRules, serverKeyOf } from "../../policy/rules/queries.ts";
import { VariableReaders } from "../../policy/rules/shared-variables.ts";
import { rules } from "../../policy/rules/tables.ts";
import { expiryProblems, groupProblems } from "../../policy/rules/validation.ts";
import {
  addRules,
  deleteRules,
  duplicateRule,
  refuseUnseenBypass,
  refuseUnseenEdits,
  replaceRule,
  separateRepeats,
} from "../../policy/rules/writes.ts";
import { afterCatchingUp } from "../../review/counts/catch-up.ts";
import { findMatches } from "../../review/servers/rule-matches.ts";
import { describeRules, listRules } from "./listing.ts";

export function rulesFeature(api: Api, context: Context): void {
  const { db } = context;

  async function withWarnings(rows: RuleRow[]): Promise<(DraftRule & { warnings: string[] })[]> {
    const readers = await VariableReaders.read(db);
    const describe = await describeRules(db, rows, readers);
    return rows.map((row) => ({
      ...describe(row),
      warnings: [...checkRule(row.rule).warnings, ...readers.warningsFor(row)],
    }));
  }

  api.list("GET /rules", ({ query }) => listRules(db, query));

  api.route("GET /rules/:id", async ({ params }) =>
    found(await withWarnings(await db.select().from(rules).where(eq(rules.id, params.id))), "rule"),
  );

  api.route("POST /rules", async ({ body, actor }) => {
    const added = await editDraft(context, actor, async (edit) => {
      const outcome = await addRules(edit, [body]);
      // Inside the transaction, so that a refusal merges nothing.
      if (outcome.added.length === 0) throw duplicateRule(only(outcome.existing));
      return outcome.added;
    });
    return only(await withWarnings(added));
  });

  api.route("POST /rules/bulk", async ({ body, actor }) => {
    if (body.group && !hasRole(actor.role, "admin"))
      throw forbidden(
        "forbidden",
        "Changing a group needs the admin role. Leave `group` out, or ask an admin.",
      );
    const { added, merged, replaced, ...rest } = await editDraft(context, actor, async (edit) => {
      await refuseUnseenEdits(edit.tx, body.seen);
      if (body.seenUntil) await refuseUnseenBypass(edit.tx, [...body.rules, ...body.replace], body.seenUntil);
      if (body.group) {
        const { name, ...change } = body.group;
        await changeGroup(edit, name, change);
      }
      await deleteRules(edit, body.delete);
      const replaced: RuleRow[] = [];
      for (const { id, ...rule } of body.replace) replaced.push(...(await replaceRule(edit, id, rule)));
      return { replaced, ...(await addRules(edit, body.rules)) };
    });
    const items = await withWarnings(added);
    return { ...rest, items, merged: merged.map(datesAsText), replaced: replaced.map(datesAsText) };
  });

  api.route("PUT /rules/:id", async ({ params, body, actor }) =>
    only(await withWarnings(await editDraft(context, actor, (edit) => replaceRule(edit, params.id, body)))),
  );

  api.route("DELETE /rules/:id", async ({ params, actor }) => {
    found(await editDraft(context, actor, (edit) => deleteRules(edit, [params.id])), "rule");
  });

  api.route("POST /rules/bulk-delete", async ({ body, actor }) => ({
    rules: await editDraft(context, actor, async (edit) => {
      await refuseUnseenEdits(edit.tx, body.seen);
      return deleteRules(edit, body.ids);
    }),
  }));

  afterCatchingUp(api, db).route("POST /rules/check", async ({ body: { id, ...fields } }) => {
    const rule = { reason: "", ...fields };
    const { problems, warnings } = checkRule(rule);
    const readers = await VariableReaders.read(db);
    const { repeats } = await separateRepeats(db, problems.length === 0 ? [rule] : []);
    const drafted = await readDraftRules(db);
    const inFleet = await findMatches(db, rule, drafted, id);
    const others = problems.length === 0 ? drafted.filter((each) => each.id !== id) : [];
    const serverKeys = inFleet.matches.items.map(({ serverKey }) => serverKey);
    return {
      problems: [
        ...problems,
        ...groupProblems(rule.groups, await readGroupNames(db)),
        ...expiryProblems(rule),
      ],
      warnings: [
        ...findBypassedByAdding(rule, others, serverKeys).map(describeBypassed),
        ...warnings,
        ...readers.warningsFor({ rule, serverKey: serverKeyOf(rule) }),
      ],
      repeat: repeats[0],
      ...inFleet,
    };
  });

  api.route("POST /rules/import", ({ body, actor }) => importRules(context, actor, body));
}
