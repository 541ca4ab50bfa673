import type { ClientId } from "@ambit/schema";
import { type Approval, asEntry } from "../rules/plan.ts";
import { denyOverlaps, isExactUrl, patternOf, type UrlPattern } from "../rules/url-pattern.ts";
import { hasVariable } from "../rules/variables.ts";
import { detectedNote, enforcedNote, leftOutNote, type Note } from "./notes.ts";
import type { EmitInput } from "./types.ts";
import { approvalsIn } from "./uses.ts";

/**
 * The allowlist for a client that has no denylist. Such a client cannot cut a deny out of a wider pattern, and a
 * deny wins, so the pattern shrinks to its provided address or is left out. In monitor mode it gets nothing.
 */
export function allowlistWithoutDenied(
  client: ClientId,
  input: EmitInput,
): { approvals: Approval[]; notes: Note[] } {
  if (input.mode === "monitor") {
    const message = "This client has no denylist, so denies take effect in it only outside monitor mode.";
    return { approvals: [], notes: input.denies.size > 0 ? [detectedNote(message)] : [] };
  }
  const coversDenied = overlapCheck(input.denials.flatMap(({ launch }) => patternOf(launch.url) ?? []));
  const approvals: Approval[] = [];
  const notes: Note[] = [];
  for (const approval of approvalsIn(client, input)) {
    const pattern = patternOf(approval.launch.url);
    const url = approval.definition?.url;
    const why = "this client has no denylist, and the rule covers a denied address";
    if (!pattern || !coversDenied(pattern)) approvals.push(approval);
    else if (url === undefined || hasVariable(url)) notes.push(leftOutNote(why, approval.rule));
    else {
      approvals.push({ ...approval, launch: asEntry({ url }), hasVariable: false });
      if (!isExactUrl(pattern)) notes.push(enforcedNote(`Only ${url} is allowed: ${why}.`, approval.rule));
    }
  }
  return { approvals, notes };
}

/** Two literal hosts overlap only when they are equal, so most pairs need no comparing. */
function overlapCheck(denies: UrlPattern[]): (allow: UrlPattern) => boolean {
  const wildcards = denies.filter(({ host }) => host.includes("*"));
  const hosts = new Set(denies.map(({ host }) => host));
  return (allow) =>
    (hosts.has(allow.host) || allow.host.includes("*") ? denies : wildcards).some((deny) =>
      denyOverlaps(deny, allow),
    );
}
