import { cleanText } from "../../platform/database/clean-text.ts";
import type { Api } from "../../platform/service/api.ts";
import type { Context } from "../../platform/service/context.ts";
import { editDraft } from "../../policy/groups/draft-edit.ts";
import { allowAccesses, listMissingNeeds } from "./missing-needs.ts";

export function sandboxFeature(api: Api, context: Context): void {
  api.list("GET /guard/sandbox", () => listMissingNeeds(context.db));

  api.route("POST /guard/sandbox/allow", ({ body, actor }) =>
    editDraft(context, actor, (edit) => allowAccesses(edit, cleanText(body))),
  );
}
