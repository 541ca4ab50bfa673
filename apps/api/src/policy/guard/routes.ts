import { callRuleTemplates, tryCall } from "@ambit/guard/call-rules";
import { DEFAULT_GROUP } from "@ambit/schema";
import type { Api } from "../../platform/service/api.ts";
import type { Context } from "../../platform/service/context.ts";
import { editDraft } from "../groups/draft-edit.ts";
import { appliesTo } from "../groups/scope.ts";
import {
  conditionProblem,
  deleteCallPolicy,
  readCallPolicies,
  saveCallPolicy,
  toDraftCallPolicy,
} from "./call-policies.ts";

export function callPoliciesFeature(api: Api, context: Context): void {
  const { db } = context;

  api.list("GET /call-policies", async () => (await readCallPolicies(db)).map(toDraftCallPolicy));
  api.route("POST /call-policies", async ({ body, actor }) =>
    toDraftCallPolicy(await editDraft(context, actor, (edit) => saveCallPolicy(edit, body))),
  );
  api.route("PUT /call-policies/:id", async ({ params, body, actor }) =>
    toDraftCallPolicy(await editDraft(context, actor, (edit) => saveCallPolicy(edit, body, params.id))),
  );
  api.route("DELETE /call-policies/:id", ({ params, actor }) =>
    editDraft(context, actor, (edit) => deleteCallPolicy(edit, params.id)),
  );

  api.route("GET /call-policies/templates", () => ({
    items: callRuleTemplates.map(({ title, description, policy }) => ({ ...policy, title, description })),
  }));
  api.route("POST /call-policies/check", ({ body }) => ({ problem: conditionProblem(body.condition) }));
  api.route("POST /call-policies/try", async ({ body }) => {
    const call = { group: DEFAULT_GROUP, ...body.call };
    const policies =
      body.policies ??
      (await readCallPolicies(db)).map((row) => row.policy).filter((policy) => appliesTo(policy, call.group));
    const { decision, decidedBy } = tryCall(policies, call);
    return { decision, rule: decidedBy?.rule ?? null, error: decidedBy?.error ?? null };
  });
}
