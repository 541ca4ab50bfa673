import { createReadStream } from "node:fs";
import { readFile } from "node:fs/promises";
import {
  backgroundProfile,
  bundleRelease,
  codeHashOf,
  enrollmentScript,
  preferenceFiles,
  privacyProfile,
} from "@ambit/mdm";
import { type DeviceRelease, mdmPlatforms, mdms, type Platform } from "@ambit/schema";
import type { Database } from "../../platform/database/database.ts";
import { ApiError, found, missing } from "../../platform/errors.ts";
import { asDownload } from "../../platform/http/downloads.ts";
import { type Api, withOptions } from "../../platform/service/api.ts";
import type { Context } from "../../platform/service/context.ts";
import { requireCurrentRelease, toDeviceRelease } from "../stored/current.ts";
import { Texts } from "../stored/texts.ts";
import { createDownloadList, type OfferedFile } from "./reporter-downloads.ts";

const PLAIN_TEXT = "text/plain; charset=utf-8";

async function shipmentsOf(db: Database, group: string): Promise<Record<Platform, DeviceRelease>> {
  const release = await requireCurrentRelease(db, group);
  const texts = new Texts(db);
  return {
    macos: await toDeviceRelease(texts, release, "macos"),
    linux: await toDeviceRelease(texts, release, "linux"),
    windows: await toDeviceRelease(texts, release, "windows"),
  };
}

function releaseRoutes(api: Api, { db }: Context): void {
  api.route("GET /groups/:name/bundle.zip", async ({ params: { name }, reply }) => {
    const shipments = await shipmentsOf(db, name);
    asDownload(reply, `ambit-${name}-release-${shipments.linux.number}.zip`, "application/zip");
    return bundleRelease(shipments);
  });

  api.route("GET /groups/:name/preferences", async ({ params: { name } }) => ({
    items: Object.values(await shipmentsOf(db, name)).flatMap((shipment) =>
      preferenceFiles(shipment).map((file) => ({ ...file, platform: shipment.platform })),
    ),
  }));

  api.route("GET /groups/:name/preferences/:file", async ({ params: { name, file }, reply }) => {
    const files = Object.values(await shipmentsOf(db, name)).flatMap(preferenceFiles);
    const { content } = found(
      files.filter((candidate) => candidate.file === file),
      "file in this release",
    );
    asDownload(reply, file, PLAIN_TEXT);
    return content;
  });
}

/** The smallest comes last. */
function withGzipped(item: OfferedFile): OfferedFile[] {
  const { file, path, url, gzippedBytes: bytes } = item;
  return bytes
    ? [item, { ...item, file: `${file}.gz`, path: `${path}.gz`, url: `${url}.gz`, bytes }]
    : [item];
}

async function macCodeHashes(offered: OfferedFile[]): Promise<string[]> {
  const programs = offered.filter(({ platform }) => platform === "macos");
  const hashes = await Promise.all(programs.map(async ({ path }) => codeHashOf(await readFile(path)) ?? []));
  found(hashes.flat(), "signed macOS executable in AMBIT_DOWNLOADS_DIR");
  return hashes.flat();
}

function reporterRoutes(api: Api, context: Context): void {
  const listDownloads = createDownloadList(context);
  const downloads = withOptions(api, { concurrency: 200 });

  api.route("GET /reporter/downloads", async () => {
    const items = await listDownloads();
    const scripts = mdms.flatMap((mdm) => mdmPlatforms[mdm].map((platform) => ({ mdm, platform })));
    return {
      items,
      scripts: scripts.filter(({ platform }) => items.some((item) => item.platform === platform)),
    };
  });

  downloads.route("GET /reporter/downloads/:file", async ({ params: { file }, reply }) => {
    const { path, bytes } = found(
      (await listDownloads()).flatMap(withGzipped).filter((item) => item.file === file),
      "download",
    );
    asDownload(reply.header("content-length", bytes), file, "application/octet-stream");
    return createReadStream(path);
  });

  api.route("GET /reporter/profiles/:name", async ({ params: { name }, reply }) => {
    const profile =
      name === "background"
        ? backgroundProfile()
        : privacyProfile(await macCodeHashes(await listDownloads()));
    asDownload(reply, `ambit-${name}.mobileconfig`, PLAIN_TEXT);
    return profile;
  });

  api.route("GET /reporter/scripts/:mdm/:platform", async ({ params: { mdm, platform }, reply }) => {
    if (!mdmPlatforms[mdm].includes(platform))
      throw missing(`There are ${mdm} scripts for ${mdmPlatforms[mdm].join(" and ")} only.`);
    const smallest = (await listDownloads()).flatMap((item) => withGzipped(item).slice(-1));
    const executables = smallest.flatMap(({ architecture, ...item }) =>
      architecture && item.platform === platform ? [{ ...item, architecture }] : [],
    );
    if (executables.length === 0) {
      throw new ApiError(
        404,
        "no-executable",
        `The service has no ${platform} executable to offer. Run npm run package, and set AMBIT_DOWNLOADS_DIR to its release folder.`,
      );
    }
    asDownload(reply, `ambit-enroll-${mdm}-${platform}.${platform === "windows" ? "ps1" : "sh"}`, PLAIN_TEXT);
    return enrollmentScript({ mdm, platform, serverUrl: context.publicUrl(), executables });
  });
}

export function deliveryFeature(api: Api, context: Context): void {
  releaseRoutes(api, context);
  reporterRoutes(api, context);
}
