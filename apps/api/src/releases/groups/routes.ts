import type { Group } from "@ambit/schema";
import { found } from "../../platform/errors.ts";
import type { Api } from "../../platform/service/api.ts";
import type { Context } from "../../platform/service/context.ts";
import { editDraft } from "../../policy/groups/draft-edit.ts";
import { changeGroup, createGroup } from "../../policy/groups/writes.ts";
import { deleteGroup } from "./delete.ts";
import { serveFiles } from "./files.ts";
import { listGroups } from "./listing.ts";

export function groupsFeature(api: Api, context: Context): void {
  const { db } = context;

  async function showGroup(name: string): Promise<Group> {
    return found(await listGroups(db, name), "group");
  }

  api.list("GET /groups", () => listGroups(db));
  api.route("GET /groups/:name", ({ params }) => showGroup(params.name));

  api.route("POST /groups", async ({ body: { name, ...change }, actor }) => {
    await editDraft(context, actor, (edit) => createGroup(edit, name, change));
    return showGroup(name);
  });

  api.route("PATCH /groups/:name", async ({ params, body, actor }) => {
    await editDraft(context, actor, (edit) => changeGroup(edit, params.name, body));
    return showGroup(params.name);
  });

  api.route("DELETE /groups/:name", ({ params, actor }) =>
    editDraft(context, actor, (edit) => deleteGroup(edit, params.name)),
  );

  serveFiles(api, db);
}
