import { stringsAt, valueAt } from "@ambit/text/formats";
import type { Settings } from "../proof.ts";

function allowedIn(settings: Settings): string[] {
  return stringsAt(settings, "mcp", "allowed").map((name) => name.toLowerCase().trim());
}

/** A session intersects every file's `mcp.allowed`, and takes an empty result for no limit. */
export function emptiesAllowlist(released: Settings, own: Settings[]): boolean {
  const names = allowedIn(released);
  const lists = own.filter((settings) => Array.isArray(valueAt(settings, "mcp", "allowed"))).map(allowedIn);
  return names.length > 0 && !names.some((name) => lists.every((list) => list.includes(name)));
}
