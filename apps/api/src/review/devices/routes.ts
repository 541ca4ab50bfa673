import { audited } from "../../access/audit/record.ts";
import { deleteDevice, revokeDevice } from "../../fleet/membership/changes.ts";
import type { Api } from "../../platform/service/api.ts";
import type { Context } from "../../platform/service/context.ts";
import { afterCatchingUp, catchUp } from "../counts/catch-up.ts";
import { listAccounts } from "./accounts.ts";
import { listDevices, readDevice } from "./list.ts";

export function deviceFeature(plain: Api, context: Context): void {
  const { db } = context;
  const api = afterCatchingUp(plain, db);
  api.list("GET /devices", ({ query }) => listDevices(db, query));
  api.list("GET /accounts", ({ query }) => listAccounts(db, query));

  plain.route("POST /devices/:id/revoke", async ({ actor, params: { id } }) => {
    await audited(context, actor, (edit) => revokeDevice(edit, id));
    return readDevice(db, id);
  });

  plain.route("DELETE /devices/:id", async ({ actor, params }) => {
    await audited(context, actor, (edit) => deleteDevice(edit, params.id));
    await catchUp(db);
  });
}
