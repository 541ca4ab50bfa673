import type { ToolPin } from "@ambit/schema";
import { ne } from "drizzle-orm";
import { v5 as derivedId } from "uuid";
import type { Database } from "../../platform/database/database.ts";
import { groupBy } from "../../platform/group-by.ts";
import { observedTools } from "./tables.ts";

export function toolId(serverKey: string, tool: string, digest: string): string {
  return derivedId(JSON.stringify([serverKey, tool, digest]), derivedId.URL);
}

/** One pin for each tool, in one order. */
export function tidyPins(pins: ToolPin[]): ToolPin[] {
  const byTool = new Map<string, string[]>();
  for (const { tool, digests } of pins) byTool.set(tool, [...(byTool.get(tool) ?? []), ...digests]);
  return [...byTool.keys()].sort().map((tool) => ({ tool, digests: [...new Set(byTool.get(tool))].sort() }));
}

/** By server key. A rejected tool gets a pin with no digest, so that it is hidden even when nothing is approved. */
export async function readPins(db: Database): Promise<Map<string, ToolPin[]>> {
  const { serverKey, tool, digest, status } = observedTools;
  const rows = await db
    .select({ serverKey, tool, digest, status })
    .from(observedTools)
    .where(ne(status, "pending"));
  const pins = rows.map((row) => ({ ...row, digests: row.status === "approved" ? [row.digest] : [] }));
  return new Map([...groupBy(pins, (pin) => pin.serverKey)].map(([key, list]) => [key, tidyPins(list)]));
}
