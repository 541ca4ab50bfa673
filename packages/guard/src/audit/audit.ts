import { randomUUID } from "node:crypto";
import { redactText } from "@ambit/policy/redaction";
import { type GuardEvent, limits } from "@ambit/schema";
import type { Described } from "../wire/listing.ts";
import type { Spool } from "./spool.ts";

type Decision = Pick<GuardEvent, "stage" | "decision" | "tool" | "rule"> & {
  argumentNames?: string[];
  latencyMs?: number;
};

const MAX_DEFINITION_LENGTH = 128 * 1024;

/** A model chooses these names, so they are treated like any other text that leaves the device. */
function safeName(name: string): string {
  return redactText(name).slice(0, limits.nameLength);
}

export class Audit {
  readonly #spool: Spool;
  readonly #identity: Pick<GuardEvent, "account" | "session" | "server">;

  constructor(spool: Spool, identity: Pick<GuardEvent, "account" | "session" | "server">) {
    this.#spool = spool;
    this.#identity = identity;
  }

  record({ stage, decision, tool, rule, argumentNames = [], latencyMs = 0 }: Decision): void {
    this.#spool.addEvent({
      id: randomUUID(),
      at: new Date().toISOString(),
      ...this.#identity,
      stage,
      decision,
      tool: tool && safeName(tool),
      rule: rule?.slice(0, limits.textLength),
      argumentNames: argumentNames.slice(0, limits.namesPerEntry).map(safeName),
      latencyMs: Math.round(latencyMs * 1000) / 1000,
    });
  }

  observe({ tool, digest, definition }: Described): void {
    this.#spool.addTool({
      server: this.#identity.server,
      tool: safeName(tool),
      digest,
      definition: redactText(definition).slice(0, MAX_DEFINITION_LENGTH),
    });
  }
}
