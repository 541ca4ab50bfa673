import { clientLabels, type Proof } from "@ambit/schema";
import { coloursFor, columns, safeText } from "../cli/terminal.ts";

/** A row per client, for a terminal. */
export function proofLines(proof: Proof | undefined): string[] {
  const { green, yellow, dim } = coloursFor("stdout");
  return columns(
    (proof?.clients ?? []).map(({ client, state, detail }) => [
      clientLabels[client],
      (state === "in force" ? green : yellow)(state) + (detail ? dim(`  ${safeText(detail)}`) : ""),
    ]),
  );
}
