// Every guard of an account appends to the same files. A sync takes a file by renaming it, so no lock is needed.
import { randomUUID } from "node:crypto";
import { closeSync, fstatSync, openSync, readdirSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { GuardEvent, ObservedTool } from "@ambit/schema";
import { guardFolder, makePrivateFolder, PRIVATE_FILE } from "../folders.ts";

export const spoolFiles = { events: "events.jsonl", tools: "tools.jsonl" } as const;
export const MAX_SPOOL_FILE_BYTES = 16 * 1024 * 1024;
/** The count is in an empty file's name: a rename adds to it atomically, and needs no space. */
export const LOSS_FILE = /^lost-([\da-f-]{36})-(\d{1,9})$/;

export function spoolFolder(home: string): string {
  return guardFolder(home, "spool");
}

export class Spool {
  readonly #folder: string;
  #uncounted = 0;

  constructor(home: string) {
    this.#folder = makePrivateFolder(spoolFolder(home));
  }

  addEvents(events: GuardEvent[]): void {
    if (!this.#append(spoolFiles.events, events)) this.#uncounted += events.length;
    if (this.#uncounted > 0) this.#countLoss();
  }

  /** One that does not fit is not lost: the next session sees it again. */
  addTool(tool: ObservedTool): void {
    this.#append(spoolFiles.tools, [tool]);
  }

  #append(name: string, entries: object[]): boolean {
    // The leading line feed keeps an entry apart from one that a crash or a full disk cut short.
    const lines = Buffer.from(entries.map((entry) => `\n${JSON.stringify(entry)}`).join(""));
    try {
      const descriptor = openSync(join(this.#folder, name), "a", PRIVATE_FILE);
      try {
        if (fstatSync(descriptor).size + lines.length > MAX_SPOOL_FILE_BYTES) return false;
        writeFileSync(descriptor, lines);
        return true;
      } finally {
        closeSync(descriptor);
      }
    } catch {
      return false;
    }
  }

  #countLoss(): void {
    try {
      makePrivateFolder(this.#folder);
      const [name, id = randomUUID(), count = 0] =
        readdirSync(this.#folder)
          .map((entry) => LOSS_FILE.exec(entry))
          .find(Boolean) ?? [];
      const counted = join(this.#folder, `lost-${id}-${Number(count) + this.#uncounted}`);
      if (name) renameSync(join(this.#folder, name), counted);
      else writeFileSync(counted, "", { mode: PRIVATE_FILE });
      this.#uncounted = 0;
    } catch {
      // Another guard or a sync renamed it first, or the disk is full. The next event tries again.
    }
  }
}
