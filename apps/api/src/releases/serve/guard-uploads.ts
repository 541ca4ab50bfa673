// A guard knows servers by the names that its release gave them, so its uploads are read against that release.

import { identifyServer } from "@ambit/launch/identity";
import type { GuardPolicy } from "@ambit/schema";
import { recordActivity } from "../../fleet/activity/record.ts";
import { devices } from "../../fleet/devices/tables.ts";
import { cleanText } from "../../platform/database/clean-text.ts";
import type { Database } from "../../platform/database/database.ts";
import { readRow } from "../../platform/database/one-row.ts";
import { groupBy } from "../../platform/group-by.ts";
import { type Api, withOptions } from "../../platform/service/api.ts";
import type { Context } from "../../platform/service/context.ts";
import { recordTools } from "../../review/tools/observed-tools.ts";
import { findCurrentRelease } from "../stored/current.ts";
import { Texts } from "../stored/texts.ts";

/** By name. One that the device's release does not guard has no pins or needs to join. */
async function readServerKeys(db: Database, deviceId: string): Promise<Map<string, string>> {
  const { groupName, platform } = await readRow(db, devices, deviceId, "device");
  const release = await findCurrentRelease(db, groupName);
  if (!release) return new Map();
  const { servers } = await new Texts(db).readJson<GuardPolicy>(release.build.outputs[platform].guard);
  return new Map(servers.map((server) => [server.name, identifyServer(server).key]));
}

export function guardUploadsFeature(api: Api, { db }: Context): void {
  const uploads = withOptions(api, { concurrency: 16 });
  uploads.route("POST /device/activity", async ({ deviceId, body }) => {
    const upload = cleanText(body);
    const namesServers = upload.tools.length > 0 || upload.events.some(({ access }) => access);
    const keys = namesServers ? await readServerKeys(db, deviceId) : new Map<string, string>();
    const byServer = groupBy(upload.tools, ({ server }) => keys.get(server));
    await db.transaction(async (transaction) => {
      await recordActivity(transaction, deviceId, upload, keys);
      // In one order, so that two uploads cannot deadlock.
      for (const key of [...byServer.keys()].filter((each) => each !== undefined).sort())
        await recordTools(transaction, key, byServer.get(key) ?? []);
    });
  });
}
