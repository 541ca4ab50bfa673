import type { Refusal, Start } from "@ambit/policy/release";
import { type ClientId, limits } from "@ambit/schema";
import { safeText } from "../cli/terminal.ts";
import { requestLine } from "../status/request-line.ts";

/** One line for a developer and their model. A repository's config may have chosen the name. */
export function blockedText(name: string, client: ClientId, { reason, fix }: Refusal, start: Start): string {
  const needsGuard = start.ruling?.kind === "unguarded" && !start.isRelayed;
  return safeText(
    [
      `The MCP server ${JSON.stringify(name.slice(0, limits.nameLength))} is blocked by your organisation.`,
      reason.replace(/[.!?]?$/, (end) => end || "."),
      ...(fix ? [fix, "`ambit fix` makes the change where it can."] : []),
      needsGuard
        ? "`ambit status` shows how to start it."
        : `To ask for it: ${requestLine({ name, client })}`,
    ].join(" "),
  );
}
