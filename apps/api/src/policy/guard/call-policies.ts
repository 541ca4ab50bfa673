import { checkCondition } from "@ambit/guard/call-rules";
import type { CallPolicyInput, DraftCallPolicy } from "@ambit/schema";
import { sql } from "drizzle-orm";
import type { Database } from "../../platform/database/database.ts";
import { deleteRow, insertRow, updateRow } from "../../platform/database/one-row.ts";
import { ApiError, conflict, found } from "../../platform/errors.ts";
import { refuseUnseenChanges } from "../../platform/unseen-changes.ts";
import type { DraftEdit } from "../groups/draft-edit.ts";
import { readGroupNames } from "../groups/queries.ts";
import { groupProblems, tidyList } from "../rules/validation.ts";
import { callPolicies } from "./tables.ts";

const MAX_CALL_POLICIES = 200;

type CallPolicyRow = typeof callPolicies.$inferSelect;

/** By code unit, which no database's collation can change. */
export function byName<Item extends { name: string }>(items: Item[]): Item[] {
  return items.toSorted((first, second) => (first.name < second.name ? -1 : 1));
}

export async function readCallPolicies(db: Database): Promise<CallPolicyRow[]> {
  return byName(await db.select().from(callPolicies));
}

export function toDraftCallPolicy({ id, policy, updatedAt }: CallPolicyRow): DraftCallPolicy {
  return { ...policy, id, updatedAt: updatedAt.toISOString() };
}

export function conditionProblem(condition: string): string | null {
  const problem = checkCondition(condition);
  if (!problem) return null;
  return problem.line
    ? `${problem.message} (line ${problem.line}, column ${problem.column})`
    : problem.message;
}

/** A condition that cannot be evaluated denies every call, so it must never reach a release. */
export function checkedCallPolicy(policy: CallPolicyInput, groups: Set<string>): CallPolicyInput {
  const problems = [
    ...groupProblems(policy.groups, groups).map(({ message }) => message),
    ...policy.rules.flatMap(({ name, condition }) => {
      const problem = conditionProblem(condition);
      return problem ? [`Mend the condition of ${name}: ${problem}`] : [];
    }),
  ];
  if (problems.length > 0) {
    throw new ApiError(400, "call-policy-refused", `Call policy ${policy.name}: ${problems[0]}`, {
      details: { problems },
    });
  }
  return { ...policy, groups: tidyList(policy.groups) };
}

/** Adds one, or replaces the one with this id. */
export async function saveCallPolicy(
  { tx, audit }: DraftEdit,
  { seen, ...input }: CallPolicyInput & { seen?: { updatedAt: string } },
  id?: string,
): Promise<CallPolicyRow> {
  const policy = checkedCallPolicy(input, await readGroupNames(tx));
  const { name } = policy;
  const rows = await readCallPolicies(tx);
  if (rows.some((row) => row.name === name && row.id !== id)) {
    throw conflict(
      "duplicate-call-policy",
      `There is a call policy named ${name} already. Edit it, or choose another name.`,
    );
  }
  if (id === undefined) {
    if (rows.length >= MAX_CALL_POLICIES) {
      throw conflict(
        "too-many-call-policies",
        `There can be at most ${MAX_CALL_POLICIES} call policies. Merge or delete some.`,
      );
    }
    audit("call-policy.created", name, { policy });
    return insertRow(tx, callPolicies, { name, policy });
  }
  const { policy: before, updatedAt } = found(
    rows.filter((row) => row.id === id),
    "call policy",
  );
  refuseUnseenChanges("this call policy", { updatedAt: updatedAt.toISOString() }, seen);
  audit("call-policy.changed", name, { policy, before });
  return updateRow(tx, callPolicies, id, "call policy", { name, policy, updatedAt: sql`now()` });
}

export async function deleteCallPolicy({ tx, audit }: DraftEdit, id: string): Promise<void> {
  const { name, policy } = await deleteRow(tx, callPolicies, id, "call policy");
  audit("call-policy.deleted", name, { policy });
}
