import { API_PREFIX, policyDocumentSchema } from "@ambit/schema";
import { z } from "zod";
import type { Database } from "../../platform/database/database.ts";
import { asDownload } from "../../platform/http/downloads.ts";
import { type Api, withOptions } from "../../platform/service/api.ts";
import type { Context } from "../../platform/service/context.ts";
import { type DraftEdit, editDraft } from "../../policy/groups/draft-edit.ts";
import { readDraft } from "../plan/draft.ts";
import { type Plan, readStanding } from "../plan/plan.ts";
import { planPublish } from "../plan/planners.ts";
import { previewPlan } from "../preview/preview.ts";
import { refuseIfNotAsPreviewed, releasePlan } from "../publish/publish.ts";
import { readDocument, writeDocument } from "./document.ts";
import { reconcile } from "./reconcile.ts";

interface FilePlan {
  draftChanges: string[];
  store: (edit: DraftEdit) => Promise<void>;
  plan: Plan;
}

async function planFile(
  db: Database,
  { content, groups }: { content: string; groups?: string[] },
): Promise<FilePlan> {
  const document = readDocument(content);
  const standing = await readStanding(db);
  const draft = await readDraft(db);
  const changes = reconcile(draft, document);
  return {
    draftChanges: changes.flatMap(({ sentences }) => sentences),
    async store(edit) {
      for (const change of changes) await change.store(edit);
    },
    plan: await planPublish(standing, draft, groups),
  };
}

export function policyFileFeature(api: Api, context: Context): void {
  const { db } = context;
  const heavy = withOptions(api, { concurrency: 2 });

  api.route("GET /policy-file", async ({ reply }) => {
    const text = writeDocument(await readDraft(db), `${context.publicUrl()}${API_PREFIX}/policy-file/schema`);
    asDownload(reply, "ambit-policy.yaml", "application/yaml; charset=utf-8");
    return text;
  });

  const schema = z.toJSONSchema(policyDocumentSchema, { io: "input", target: "draft-7" });
  api.route("GET /policy-file/schema", () => schema);

  heavy.route("POST /policy-file/plan", async ({ body }) => {
    const { draftChanges, plan } = await planFile(db, body);
    return { draftChanges, preview: await previewPlan(db, plan) };
  });

  heavy.route("POST /policy-file/apply", async ({ body, actor }) => {
    const { draftChanges, store, plan } = await planFile(db, body);
    if (!body.draftOnly && plan.steps.length > 0) {
      return { draftChanges, outcome: await releasePlan(context, actor, plan, body, store) };
    }
    await refuseIfNotAsPreviewed(plan, body);
    await editDraft(context, actor, store);
    return { draftChanges, outcome: null };
  });
}
