import { type Api, withOptions } from "../../platform/service/api.ts";
import type { Context } from "../../platform/service/context.ts";
import { editDraft } from "../../policy/groups/draft-edit.ts";
import { describeContents, wholeDiff } from "../plan/contents.ts";
import { listAffectedPeople } from "../preview/affected-people.ts";
import { previewPlan } from "../preview/preview.ts";
import { readVersionWithoutSpellings } from "../stored/builds.ts";
import { listReleases, readRelease } from "./history.ts";
import { streamPreview } from "./preview-stream.ts";
import { approveProposal, listProposals, withdrawProposal } from "./proposals.ts";
import { releaseChange, releaseExpiries } from "./publish.ts";
import { planSubject } from "./subjects.ts";

const EXPIRY_CHECK_MS = 30_000;

export function releasesFeature(api: Api, context: Context): void {
  const { db } = context;
  // Each of these may compile every group's files.
  const heavy = withOptions(api, { concurrency: 4 });

  api.list("GET /releases", ({ query }) => listReleases(db, query));
  api.route("GET /releases/:number", async ({ params }) => {
    const { release, plan } = await readRelease(db, params.number, readVersionWithoutSpellings);
    return { ...release, contents: await describeContents(plan) };
  });

  heavy.route("POST /releases/preview", async ({ body }) =>
    previewPlan(db, await planSubject(db, body.change)),
  );
  heavy.route("POST /releases/preview/stream", async ({ body, reply }) =>
    streamPreview(db, await planSubject(db, body.change), reply),
  );
  heavy.route("POST /releases/preview/people", async ({ body }) =>
    listAffectedPeople(db, await planSubject(db, body.change), body),
  );
  api.list("GET /releases/preview/people", async ({ query: { groups, ...page } }) => {
    const change = { kind: "publish", groups } as const;
    return listAffectedPeople(db, await planSubject(db, change), { ...page, change });
  });
  heavy.route("POST /releases/diff", async ({ body }) => ({
    diff: await wholeDiff(await planSubject(db, body.change), body),
  }));

  api.route("POST /releases", ({ body, actor }) =>
    releaseChange(context, actor, { kind: "publish", ...body }, body),
  );
  api.route("POST /releases/promote", ({ body, actor }) =>
    releaseChange(context, actor, { kind: "promote", ...body }, body),
  );
  api.route("POST /releases/rollback", ({ body, actor }) =>
    releaseChange(context, actor, { kind: "rollback", ...body }, body),
  );
  api.route("POST /releases/emergency-deny", ({ body, actor }) =>
    releaseChange(context, actor, { kind: "emergency-deny", ...body }, body),
  );

  api.list("GET /release-proposals", ({ actor }) => listProposals(db, actor));
  api.route("POST /release-proposals/:id/approve", async ({ params, actor }) => ({
    status: "released" as const,
    ...(await approveProposal(context, actor, params.id)),
  }));
  api.route("DELETE /release-proposals/:id", ({ params, actor }) =>
    editDraft(context, actor, (edit) => withdrawProposal(edit, params.id)),
  );

  api.job("rule-expiry", EXPIRY_CHECK_MS, () => releaseExpiries(context));
}
