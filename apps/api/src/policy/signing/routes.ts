import type { Api } from "../../platform/service/api.ts";
import type { Context } from "../../platform/service/context.ts";
import { editDraft } from "../groups/draft-edit.ts";
import { createFirstKey, readKeysNewestFirst, rotateKey, toKeyRecord } from "./keys.ts";

export async function signingFeature(api: Api, context: Context): Promise<void> {
  await createFirstKey(context);

  api.list("GET /signing-keys", async () => (await readKeysNewestFirst(context.db)).map(toKeyRecord));
  api.route("POST /signing-keys/rotate", ({ actor }) =>
    editDraft(context, actor, (edit) => rotateKey(edit, context.secrets)),
  );
}
