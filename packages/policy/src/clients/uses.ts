import { type ClientId, REDACTED } from "@ambit/schema";
import type { Approval } from "../rules/plan.ts";
import type { EmitInput, Use } from "./types.ts";

export function usesIn(client: ClientId, { uses = [] }: EmitInput): Use[] {
  return uses.filter((use) => use.client === client);
}

/** What goes on this client's allowlist. */
export function approvalsIn(client: ClientId, { approvals }: EmitInput): Approval[] {
  return approvals.filter(({ onlyIn }) => onlyIn?.has(client) ?? true);
}

export function holdsRedaction(command: string[]): boolean {
  return command.some((word) => word.includes(REDACTED));
}

/** For a list that takes names too: those of the denied commands that it cannot hold, where nothing else has them. */
export function deniedNames(
  uses: Use[],
  cannotHold: (command: string[]) => boolean,
): { serverName: string }[] {
  return uses
    .filter(
      ({ deny, command, name, isNameShared }) =>
        deny && command && cannotHold(command) && name !== "" && !isNameShared,
    )
    .map(({ name }) => ({ serverName: name }));
}
