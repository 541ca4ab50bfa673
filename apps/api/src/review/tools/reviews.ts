import type { ToolPin, ToolStatus } from "@ambit/schema";
import { and, eq, inArray, notInArray, or, sql } from "drizzle-orm";
import type { Database } from "../../platform/database/database.ts";
import { conflict, notFound } from "../../platform/errors.ts";
import { groupBy } from "../../platform/group-by.ts";
import type { DraftEdit } from "../../policy/groups/draft-edit.ts";
import { readPins, toolId } from "../../policy/guard/pins.ts";
import { observedTools } from "../../policy/guard/tables.ts";
import { closeAlerts } from "./alerts.ts";

const MAX_DIGESTS_PER_TOOL = 50;

/** Closes the findings of the tools that have nothing left to review, and counts the definitions that do. */
async function settle(tx: Database, serverKey: string, reviewed: { tool: string }[]): Promise<number> {
  const pending = await tx
    .select({ tool: observedTools.tool })
    .from(observedTools)
    .where(and(eq(observedTools.serverKey, serverKey), eq(observedTools.status, "pending")));
  const open = new Set(pending.map(({ tool }) => tool));
  const settled = reviewed.map(({ tool }) => tool).filter((tool) => !open.has(tool));
  await closeAlerts(tx, serverKey, settled);
  return pending.length;
}

/** Gives the number of the same servers' definitions that are still pending. */
export async function reviewTools(
  { tx, author, audit }: DraftEdit,
  ids: string[],
  status: ToolStatus,
): Promise<number> {
  const { serverKey, tool, digest } = observedTools;
  const isReviewed = status !== "pending";
  const rows = await tx
    .update(observedTools)
    .set({ status, reviewedBy: isReviewed ? author.label : null, reviewedAt: isReviewed ? sql`now()` : null })
    .where(inArray(observedTools.id, ids))
    .returning({ serverKey, tool, digest });
  if (rows.length < new Set(ids).size) throw notFound("tool definition");
  const pins = await readPins(tx);
  let stillPending = 0;
  for (const [key, reviewed] of groupBy(rows, (row) => row.serverKey)) {
    const crowded = pins.get(key)?.find((pin) => pin.digests.length > MAX_DIGESTS_PER_TOOL);
    if (crowded) {
      throw conflict(
        "too-many-pins",
        `${crowded.tool} can have ${MAX_DIGESTS_PER_TOOL} approved definitions. Reject old ones first.`,
      );
    }
    const tools = reviewed.map((row) => ({ tool: row.tool, digest: row.digest }));
    stillPending += await settle(tx, key, tools);
    audit("tools.reviewed", key, { status, tools });
  }
  return stillPending;
}

/** Makes a server's pins exactly these, as a policy file asks. */
export async function replacePins(
  { tx, author, audit }: DraftEdit,
  serverKey: string,
  pins: ToolPin[],
): Promise<void> {
  const ofServer = eq(observedTools.serverKey, serverKey);
  const tools = pins.map((pin) => pin.tool);
  await tx.delete(observedTools).where(and(ofServer, eq(observedTools.definition, "")));
  await tx
    .update(observedTools)
    .set({ status: "pending", reviewedBy: null, reviewedAt: null })
    .where(and(ofServer, or(eq(observedTools.status, "approved"), notInArray(observedTools.tool, tools))));
  for (const { tool, digests } of pins) {
    const review = {
      status: digests.length > 0 ? "approved" : "rejected",
      reviewedBy: author.label,
      reviewedAt: sql`now()`,
    } as const;
    const rows = (digests.length > 0 ? digests : [""]).map((digest) => ({
      id: toolId(serverKey, tool, digest),
      serverKey,
      server: serverKey,
      tool,
      digest,
      definition: "",
      flags: [],
      ...review,
    }));
    await tx.insert(observedTools).values(rows).onConflictDoUpdate({ target: observedTools.id, set: review });
  }
  await settle(tx, serverKey, pins);
  audit("tools.pinned", serverKey, { pins });
}
