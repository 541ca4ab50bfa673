import type { FleetFinding } from "@ambit/schema";
import { eq } from "drizzle-orm";
import { audited } from "../../access/audit/record.ts";
import { recordChange } from "../../fleet/inventory/changes.ts";
import { upsertRow } from "../../platform/database/one-row.ts";
import { found, invalid } from "../../platform/errors.ts";
import type { Api } from "../../platform/service/api.ts";
import type { Context } from "../../platform/service/context.ts";
import { acceptances } from "../assessment/tables.ts";
import { afterCatchingUp, catchUp } from "../counts/catch-up.ts";
import { coverageOf, leaveOutRetired } from "./coverage.ts";
import { serveHardeningAdvice } from "./hardening.ts";
import { listFindings, readFindings } from "./queries.ts";

function auditTarget({ code, server, client, subject }: FleetFinding): string {
  return [code, server ?? client, subject].filter(Boolean).join(" ");
}

export function findingFeature(plain: Api, context: Context): void {
  const { db } = context;
  const api = afterCatchingUp(plain, db);

  async function showFinding(id: string): Promise<FleetFinding> {
    await catchUp(db);
    return found(await readFindings(db, [id]), "finding");
  }

  api.list("GET /findings", ({ query: { status, ...query } }) =>
    listFindings(db, { ...query, status: status === "all" ? undefined : [status] }),
  );

  plain.route("GET /findings/:id", ({ params }) => showFinding(params.id));

  plain.route("PUT /findings/:id/acceptance", async ({ params: { id }, body, actor }) => {
    const expiresAt = new Date(body.expiresAt);
    if (expiresAt.getTime() <= Date.now())
      throw invalid("The expiry has passed already. Give a date in the future.");
    const finding = await showFinding(id);
    const coversUntil = coverageOf(finding, body.newestAt);
    await audited(context, actor, async ({ tx, audit }) => {
      if (coversUntil) await leaveOutRetired(tx, id);
      await upsertRow(tx, acceptances, acceptances.findingId, {
        findingId: id,
        reason: body.reason,
        expiresAt,
        coversUntil,
        createdBy: actor.label,
        createdAt: new Date(),
      });
      await recordChange(tx, { findings: [id] }, { isDecision: true });
      audit("finding.accepted", auditTarget(finding), { id, ...body });
    });
    return showFinding(id);
  });

  plain.route("DELETE /findings/:id/acceptance", async ({ params: { id }, actor }) => {
    const finding = await showFinding(id);
    await audited(context, actor, async ({ tx, audit }) => {
      const removed = await tx.delete(acceptances).where(eq(acceptances.findingId, id)).returning();
      if (removed.length === 0) return;
      await recordChange(tx, { findings: [id] }, { isDecision: true });
      audit("finding.reopened", auditTarget(finding), { id });
    });
    return showFinding(id);
  });

  serveHardeningAdvice(api, db);
}
