import { extname } from "node:path";
import { API_PREFIX, clientLabels, platforms } from "@ambit/schema";
import type { Database } from "../../platform/database/database.ts";
import { missing } from "../../platform/errors.ts";
import { asDownload } from "../../platform/http/downloads.ts";
import type { Api } from "../../platform/service/api.ts";
import { readNotes } from "../plan/contents.ts";
import { findCurrentRelease, requireCurrentRelease } from "../stored/current.ts";
import { Texts } from "../stored/texts.ts";

const contentTypes = new Map([
  [".json", "application/json"],
  [".toml", "application/toml"],
]);

export function serveFiles(api: Api, db: Database): void {
  api.route("GET /groups/:name/files", async ({ params: { name } }) => {
    const release = await findCurrentRelease(db, name);
    if (!release) return { release: null, items: [], notes: [] };
    const { outputs } = release.build;
    return {
      release: release.number,
      items: platforms.flatMap((platform) =>
        outputs[platform].files.map((entry) => ({
          ...entry,
          platform,
          path: entry.path ?? null,
          url: `${API_PREFIX}/groups/${name}/files/${entry.client}/${entry.file}?platform=${platform}`,
        })),
      ),
      notes: await readNotes(
        new Texts(db),
        platforms.map((platform) => outputs[platform].notes),
      ),
    };
  });

  api.route(
    "GET /groups/:name/files/:client/:file",
    async ({ params: { name, client, file }, query: { platform }, reply }) => {
      const { number, build } = await requireCurrentRelease(db, name);
      const { files } = build.outputs[platform];
      const entry = files.find((candidate) => candidate.client === client && candidate.file === file);
      if (!entry) {
        const others = files.map((other) => `${other.client}/${other.file}`).join(", ") || "no files";
        const message = `Release ${number} has nothing to put in ${file} for ${clientLabels[client]} on ${platform}. It has ${others}.`;
        throw missing(message);
      }
      const content = await new Texts(db).read(entry.digest);
      asDownload(reply, file, `${contentTypes.get(extname(file)) ?? "text/plain"}; charset=utf-8`);
      reply.header("ambit-release", number);
      return Buffer.from(content);
    },
  );
}
