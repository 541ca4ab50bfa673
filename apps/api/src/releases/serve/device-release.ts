import { promisify } from "node:util";
import { constants, gzip } from "node:zlib";
import { policyClient } from "@ambit/policy/clients";
import { isInForce } from "@ambit/policy/release";
import { signRelease, textDigest } from "@ambit/policy/signing";
import type { Platform, SignedRelease } from "@ambit/schema";
import { eq, sql } from "drizzle-orm";
import { LRUCache } from "lru-cache";
import { recordFetch } from "../../fleet/devices/proof.ts";
import { devices, type KeptPolicy } from "../../fleet/devices/tables.ts";
import type { Database } from "../../platform/database/database.ts";
import { found } from "../../platform/errors.ts";
import type { Api } from "../../platform/service/api.ts";
import type { Context } from "../../platform/service/context.ts";
import { groups } from "../../policy/groups/tables.ts";
import { readSigner } from "../../policy/signing/keys.ts";
import { readVersion } from "../stored/builds.ts";
import { isCurrentRelease, notReleased, toDeviceRelease } from "../stored/current.ts";
import { heldVersion } from "../stored/held.ts";
import { type Build, releaseGroups } from "../stored/tables.ts";
import { Texts } from "../stored/texts.ts";
import { earlierSettings } from "./earlier-settings.ts";

const CACHED_CHARACTERS = 32 * 1024 * 1024;

const compress = promisify(gzip);

/** All that decides a payload. */
interface Wanted {
  group: string;
  number: number;
  platform: Platform;
  build: Build | null;
  kept: KeptPolicy | null;
}

async function makePayload(db: Database, { group, number, platform, build, kept }: Wanted): Promise<string> {
  const texts = new Texts(db);
  const version = await heldVersion(db, texts, kept, build ? await readVersion(texts, build) : undefined);
  if (!version) throw notReleased(group);
  const release = await toDeviceRelease(texts, { groupName: group, number, build: version.build }, platform);
  const earlier = release.delivery === "mdm" ? await earlierSettings(db, texts, release) : undefined;
  // A list that an admin pastes into a vendor's dashboard is of no use to a device, which parses its release at every sync.
  const files = release.files.filter((file) => isInForce(file) || policyClient(file.client)?.proof);
  return JSON.stringify({ ...release, files, earlier });
}

async function readWanted(db: Database, deviceId: string): Promise<Wanted & { effectiveAt: Date }> {
  const rows = await db
    .select({
      group: groups.name,
      number: groups.releaseNumber,
      platform: devices.platform,
      build: releaseGroups.build,
      kept: devices.keptPolicy,
      effectiveAt: sql`greatest(${groups.releasedAt}, ${devices.groupChangedAt})`.mapWith(groups.releasedAt),
    })
    .from(devices)
    .innerJoin(groups, eq(groups.name, devices.groupName))
    .leftJoin(releaseGroups, isCurrentRelease)
    .where(eq(devices.id, deviceId));
  const { number, kept, ...row } = found(rows, "device");
  if (number !== null) return { ...row, number, kept: row.build?.isInterim ? kept : null };
  // A device that was away may not have fetched its old group's last release yet.
  if (kept) return { ...row, kept, group: kept.group, number: kept.number };
  throw notReleased(row.group);
}

export function deviceReleaseFeature(api: Api, context: Context): void {
  const { db } = context;
  // A whole group fetches the same payload within minutes, and one that is laid over a kept policy has to be compiled.
  const payloads = new LRUCache<string, { payload: string; digest: string }, Wanted>({
    maxSize: CACHED_CHARACTERS,
    sizeCalculation: ({ payload }) => payload.length,
    ignoreFetchAbort: true,
    async fetchMethod(_key, _stale, { context: wanted }) {
      const payload = await makePayload(db, wanted);
      return { payload, digest: textDigest(payload) };
    },
  });

  api.route("GET /device/release", async ({ deviceId, request, reply }) => {
    const { effectiveAt, ...wanted } = await readWanted(db, deviceId);
    const { group, number } = wanted;
    const { payload, digest } = await payloads.forceFetch(JSON.stringify(wanted), { context: wanted });
    await recordFetch(db, deviceId, { group, number, digest });
    const statement = {
      deviceId,
      group,
      number,
      effectiveAt: effectiveAt.toISOString(),
      payloadDigest: digest,
    };
    const signed = signRelease(payload, statement, await readSigner(context));
    reply.header("vary", "accept-encoding");
    if (!request.headers["accept-encoding"]?.includes("gzip")) return signed;
    const gzipped = await compress(JSON.stringify(signed), { level: constants.Z_BEST_SPEED });
    reply.type("application/json").header("content-encoding", "gzip");
    // Fastify sends bytes as they are.
    return gzipped as unknown as SignedRelease;
  });
}
