import { createOverrulingFinder, matcherOf } from "@ambit/policy/rules";
import { describeRule } from "@ambit/policy/server-rules";
import { DEFAULT_GROUP, type Rule, type RuleInput, type ServerRequest } from "@ambit/schema";
import { type Database, idsOf } from "../../platform/database/database.ts";
import { conflict } from "../../platform/errors.ts";
import type { DraftEdit } from "../../policy/groups/draft-edit.ts";
import { readDraftRules } from "../../policy/rules/queries.ts";
import { deleteRules } from "../../policy/rules/writes.ts";
import { readRequester } from "./requester.ts";

/** The draft's denies that would go on blocking the requester after `rule` was approved. */
export async function findBlockingDenies(
  db: Database,
  request: ServerRequest,
  rule: RuleInput,
): Promise<Rule[]> {
  const device = request.device && (await readRequester(db, request.id));
  const groups = device ? [device.group] : rule.groups?.length ? rule.groups : [DEFAULT_GROUP];
  const platforms = device?.platform ? [device.platform] : rule.platforms;
  const allow = { ...rule, groups, platforms };
  // A server rule names no launch, and an exact deny may be of the very one that was asked for.
  const asked = rule.server === undefined ? [] : [{ ...allow, server: undefined, ...matcherOf(request) }];
  return [...new Set([allow, ...asked].flatMap(createOverrulingFinder(await readDraftRules(db))))];
}

/** Deletes those denies, provided that the approver has named each one. */
export async function liftDenies(edit: DraftEdit, denies: Rule[], named: string[] = []): Promise<void> {
  const unnamed = denies.filter(({ id }) => !named.includes(id));
  if (unnamed.length > 0) {
    const list = unnamed.map((deny) => `${describeRule(deny)} (${deny.reason})`).join(", ");
    throw conflict(
      "denied",
      `The server would stay blocked by the deny of ${list}. Decline the request, or approve it and lift the deny by giving its id in liftDenies.`,
      { denies: unnamed },
    );
  }
  await deleteRules(edit, idsOf(denies));
}
