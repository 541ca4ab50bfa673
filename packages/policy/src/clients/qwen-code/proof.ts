import { stringsAt, valueAt } from "@ambit/text/formats";
import type { Settings } from "../proof.ts";

/** A session joins every file's `mcp.allowed`, and `mcp.excluded` outranks the result. */
export function addsToAllowlist(released: Settings, own: Settings[]): boolean {
  const allowed = stringsAt(released, "mcp", "allowed");
  const decided = new Set<unknown>([...allowed, ...stringsAt(released, "mcp", "excluded")]);
  const added = own.flatMap((settings) => valueAt(settings, "mcp", "allowed") ?? []);
  return allowed.length > 0 && added.some((name) => !decided.has(name));
}
