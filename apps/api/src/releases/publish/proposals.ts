import type { Proposal, Release } from "@ambit/schema";
import { desc } from "drizzle-orm";
import { notify } from "../../access/webhooks/notify.ts";
import type { Database } from "../../platform/database/database.ts";
import { deleteRow, insertRow, readRow } from "../../platform/database/one-row.ts";
import { conflict, forbidden } from "../../platform/errors.ts";
import type { Actor, Context } from "../../platform/service/context.ts";
import { datesAsText } from "../../platform/time.ts";
import { type DraftEdit, editDraft } from "../../policy/groups/draft-edit.ts";
import { groups } from "../../policy/groups/tables.ts";
import { type Plan, readStanding, type Step, stepTo } from "../plan/plan.ts";
import { readVersion } from "../stored/builds.ts";
import { readArrivals } from "../stored/held.ts";
import { releaseProposals } from "../stored/tables.ts";
import { commitRelease, releaseConflict } from "./commit.ts";

const MAX_PROPOSALS = 100;

type ProposalRow = typeof releaseProposals.$inferSelect;

async function readReleaseNumbers(db: Database): Promise<Map<string, number | null>> {
  const rows = await db.select({ name: groups.name, number: groups.releaseNumber }).from(groups);
  return new Map(rows.map(({ name, number }) => [name, number]));
}

function isOutdated(row: ProposalRow, numbers: Map<string, number | null>): boolean {
  return row.groups.some(({ name, previousNumber }) => numbers.get(name) !== previousNumber);
}

function toProposal(row: ProposalRow, actor: Actor, outdated: boolean): Proposal {
  const own = row.personId === actor.personId;
  return { ...datesAsText(row), groups: row.groups.map(({ name }) => name), own, outdated };
}

export async function listProposals(db: Database, actor: Actor): Promise<Proposal[]> {
  const rows = await db.select().from(releaseProposals).orderBy(desc(releaseProposals.createdAt));
  const numbers = await readReleaseNumbers(db);
  return rows.map((row) => toProposal(row, actor, isOutdated(row, numbers)));
}

export async function propose(edit: DraftEdit, actor: Actor, plan: Plan, note: string): Promise<Proposal> {
  if ((await edit.tx.$count(releaseProposals)) >= MAX_PROPOSALS) {
    throw conflict(
      "too-many-proposals",
      `${MAX_PROPOSALS} releases are waiting already. Withdraw some first.`,
    );
  }
  const values = {
    kind: plan.kind,
    note,
    groups: plan.steps.map(({ name, previousNumber, kept, draft, after }) => ({
      name,
      previousNumber,
      kept,
      draft,
      build: after.build,
    })),
    updatesDraftSettings: plan.updatesDraftSettings ?? false,
    createdBy: actor.label,
    personId: actor.personId,
  };
  const proposal = toProposal(await insertRow(edit.tx, releaseProposals, values), actor, false);
  const details = { kind: plan.kind, note, groups: proposal.groups };
  edit.audit("release.proposed", proposal.id, details);
  await notify(edit.tx, {
    event: "release",
    summary: `${actor.label} proposed a release to ${proposal.groups.join(", ")}, which needs a second person.`,
    page: "/releases",
    data: { proposalId: proposal.id, ...details },
  });
  return proposal;
}

export async function readProposal(db: Database, id: string): Promise<{ row: ProposalRow; plan: Plan }> {
  const standing = await readStanding(db);
  const { head, texts } = standing;
  const row = await readRow(db, releaseProposals, id, "proposal");
  const steps: Step[] = [];
  for (const { name, build, kept, draft } of row.groups) {
    const arrivals = kept && (await readArrivals(db, name));
    steps.push({ ...(await stepTo(standing, name, await readVersion(texts, build), arrivals)), kept, draft });
  }
  return {
    row,
    plan: { kind: row.kind, head, texts, steps, updatesDraftSettings: row.updatesDraftSettings },
  };
}

export async function withdrawProposal({ tx, audit }: DraftEdit, id: string): Promise<void> {
  await deleteRow(tx, releaseProposals, id, "proposal");
  audit("release.withdrawn", id);
}

export async function approveProposal(context: Context, actor: Actor, id: string): Promise<Release> {
  const { row, plan } = await readProposal(context.db, id);
  if (row.personId === actor.personId) {
    throw forbidden(
      "own-proposal",
      "You proposed this release, so another approver or admin must approve it.",
    );
  }
  await plan.texts.store();
  return editDraft(context, actor, async (edit) => {
    await deleteRow(edit.tx, releaseProposals, id, "proposal");
    if (isOutdated(row, await readReleaseNumbers(edit.tx))) {
      throw releaseConflict("One of its groups has had a release since this was proposed.");
    }
    return commitRelease(edit, plan, { note: row.note, createdBy: row.createdBy, approvedBy: actor.label });
  });
}
