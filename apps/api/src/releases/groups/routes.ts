import type { Group } from "@ambit/schema";
import { readGroupSizes } from "../../fleet/devices/counts.ts";
import type { Database } from "../../platform/database/database.ts";
import { found } from "../../platform/errors.ts";
import type { Api } from "../../platform/service/api.ts";
import type { Context } from "../../platform/service/context.ts";
import { editDraft } from "../../policy/groups/draft-edit.ts";
import { changeGroup, createGroup } from "../../policy/groups/writes.ts";
import { draftDigest, readDraft } from "../plan/draft.ts";
import { readCurrentReleases } from "../stored/current.ts";
import { deleteGroup } from "./delete.ts";
import { serveFiles } from "./files.ts";

async function listGroups(db: Database, only?: string): Promise<Group[]> {
  const draft = await readDraft(db);
  const current = await readCurrentReleases(db);
  const sizes = await readGroupSizes(db);
  return [...draft.groups]
    .filter(([name]) => only === undefined || name === only)
    .map(([name, settings]) => {
      const release = current.get(name);
      return {
        name,
        ...settings,
        devices: sizes.get(name) ?? 0,
        released: release
          ? {
              ...release.settings,
              number: release.number,
              at: release.createdAt.toISOString(),
              rules: release.ruleCount,
            }
          : null,
        hasDraftChanges:
          (release?.build.draft ?? release?.build.policy) !== draftDigest(draft, name, settings),
      };
    });
}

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
