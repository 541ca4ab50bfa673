import { flagToolDefinition } from "@ambit/guard/content-scan";
import { toolDigest } from "@ambit/guard/tool-digests";
import { redactText } from "@ambit/launch/redaction";
import type { ObservedTool, Page, Parsed, ToolReview } from "@ambit/schema";
import { parseConfig } from "@ambit/text/formats";
import { and, asc, desc, eq, inArray, ne, sql } from "drizzle-orm";
import { z } from "zod";
import { anyHolds, type Database, lockUntilCommit } from "../../platform/database/database.ts";
import { readCursor, toPage } from "../../platform/paging.ts";
import { datesAsText } from "../../platform/time.ts";
import { unifiedDiff } from "../../platform/unified-diff.ts";
import { toolId } from "../../policy/guard/pins.ts";
import { observedTools } from "../../policy/guard/tables.ts";
import { raiseAlerts } from "./alerts.ts";

/** Far above any real server. It stops a device that makes up definitions from filling the database. */
const MAX_PENDING_PER_SERVER = 2000;
const UNVERIFIED =
  "The text shown is not exactly what the digest covers, as when a secret was redacted from it.";

type ToolRow = typeof observedTools.$inferSelect;

function parsed(definition: string): unknown {
  const result = parseConfig(definition, "json");
  return "value" in result ? result.value : definition;
}

export async function recordTools(tx: Database, serverKey: string, seen: ObservedTool[]): Promise<void> {
  await lockUntilCommit(tx, `tools ${serverKey}`);
  const { id, tool, status } = observedTools;
  const stored = await tx
    .select({
      id,
      tool,
      status,
      isVerified: sql<boolean>`${observedTools.definition} <> '' and not ${observedTools.flags} ? ${UNVERIFIED}`,
    })
    .from(observedTools)
    .where(eq(observedTools.serverKey, serverKey));
  const known = new Map(stored.map((row) => [row.id, row]));
  const incoming = new Map(seen.map((item) => [toolId(serverKey, redactText(item.tool), item.digest), item]));
  const ownTools = [...stored, ...seen].map((item) => item.tool);
  const isPinned = stored.some((row) => row.status === "approved");
  let room = MAX_PENDING_PER_SERVER - stored.filter((row) => row.status === "pending").length;
  const alerts: Parameters<typeof raiseAlerts>[1] = [];

  await tx
    .update(observedTools)
    .set({ lastSeenAt: sql`now()` })
    .where(inArray(id, [...incoming.keys()]));
  for (const [key, item] of incoming) {
    const earlier = known.get(key);
    if (earlier ? earlier.isVerified : room-- <= 0) continue;
    const definition = redactText(item.definition);
    const suspicions = flagToolDefinition(parsed(definition), ownTools);
    // A device could pair a poisoned tool's digest with harmless text, so only text that matches replaces any.
    const isVerified = toolDigest(definition) === item.digest;
    const content = {
      server: item.server,
      definition,
      flags: isVerified ? suspicions : [...suspicions, UNVERIFIED],
    };
    const subject = redactText(item.tool);
    await tx
      .insert(observedTools)
      .values({ id: key, serverKey, tool: subject, digest: item.digest, ...content })
      .onConflictDoUpdate({
        target: id,
        set: content,
        setWhere: isVerified ? undefined : eq(observedTools.definition, ""),
      });
    if (earlier && earlier.status !== "pending") continue;
    const evidence = `A guard saw ${subject} with a definition that no pin covers.`;
    if (isPinned) alerts.push({ serverKey, code: "tool-changed", subject, evidence });
    if (suspicions.length > 0)
      alerts.push({ serverKey, code: "suspicious-tool", subject, evidence: suspicions.join(" ") });
  }
  await raiseAlerts(tx, alerts);
}

function readable(definition: string): string {
  if (definition === "") return "";
  const value = parsed(definition);
  return typeof value === "string" ? value : JSON.stringify(value, null, 2);
}

function toToolReview(row: ToolRow, approved: ToolRow[]): ToolReview {
  const definition = readable(row.definition);
  const earlier = approved.find(
    (other) => other.serverKey === row.serverKey && other.tool === row.tool && other.id !== row.id,
  );
  return {
    ...datesAsText(row),
    definition,
    diff: earlier && row.status !== "approved" ? unifiedDiff(readable(earlier.definition), definition) : null,
  };
}

export async function listTools(
  db: Database,
  query: Parsed<"GET /guard/tools", "query">,
): Promise<Page<ToolReview>> {
  const { server, serverKey, tool, id, status } = observedTools;
  const after = readCursor(query.cursor, z.uuid());

  const rows = await db
    .select()
    .from(observedTools)
    .where(
      and(
        after
          ? sql`(${serverKey}, ${tool}, ${id}) > (select server_key, tool, id from ${observedTools} last where last.id = ${after})`
          : undefined,
        query.status && eq(status, query.status),
        query.serverKey ? eq(serverKey, query.serverKey) : undefined,
        anyHolds([server, serverKey, tool], query.q),
      ),
    )
    .orderBy(asc(serverKey), asc(tool), asc(id))
    .limit(query.limit + 1);
  const approved = await db
    .selectDistinctOn([serverKey, tool])
    .from(observedTools)
    .where(
      and(
        eq(status, "approved"),
        ne(observedTools.definition, ""),
        inArray(serverKey, [...new Set(rows.map((row) => row.serverKey))]),
        inArray(tool, [...new Set(rows.map((row) => row.tool))]),
      ),
    )
    .orderBy(serverKey, tool, desc(observedTools.reviewedAt));
  const page = toPage(rows, query.limit, (row) => row.id);
  return { ...page, items: page.items.map((row) => toToolReview(row, approved)) };
}
