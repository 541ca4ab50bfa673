import pLimit from "p-limit";
import { readSettings } from "../../access/settings/queries.ts";
import { type Api, withOptions } from "../../platform/service/api.ts";
import type { Context } from "../../platform/service/context.ts";
import { HOUR_MS, MINUTE_MS } from "../../platform/time.ts";
import { createCheckIn } from "../devices/check-in.ts";
import { recordProof } from "../devices/proof.ts";
import { retireSilentDevices } from "../membership/changes.ts";
import { createIngest, recordRefusal } from "./ingest.ts";
import { expireUsage, recordUsage } from "./usage.ts";

/** Of usage uploads. The rest wait here and not in the pool of connections, where check-ins would queue behind them. */
const WRITTEN_AT_ONCE = 3;

export function deviceProtocolFeature(api: Api, context: Context): void {
  const { db } = context;
  // Past these a device is told to come back.
  const uploads = withOptions(api, { concurrency: 48 });
  const smallRequests = withOptions(api, { concurrency: 2000 });
  const inTurn = pLimit(WRITTEN_AT_ONCE);

  const ingest = createIngest(db);
  const checkIn = createCheckIn(db);
  smallRequests.route("POST /device/check-in", ({ deviceId, body }) => checkIn(deviceId, body), {
    checksRevocation: true,
  });

  uploads.route("PUT /device/report", ({ deviceId, body }) => ingest(deviceId, body.hash, body.report), {
    onBodyRefused: (deviceId, message) => recordRefusal(db, deviceId, message),
  });

  smallRequests.route("PUT /device/proof", ({ deviceId, body }) =>
    recordProof(context, deviceId, body.hash, body.proof),
  );

  uploads.route("PUT /device/usage", async ({ deviceId, body }) => {
    // A device may not have heard yet that collection was turned off.
    if ((await readSettings(db)).collectUsage) await inTurn(() => recordUsage(db, deviceId, body.usage));
  });

  api.job("expire usage", 15 * MINUTE_MS, () => expireUsage(db));
  api.job("retire devices", HOUR_MS, () => retireSilentDevices(db));
}
