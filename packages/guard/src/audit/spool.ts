// Every guard of an account appends to the same files. A sync takes a file by renaming it, so no lock is needed.
import { randomUUID } from "node:crypto";
import { closeSync, fstatSync, mkdirSync, openSync, readdirSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { GuardEvent, ObservedTool } from "@ambit/schema";
import { guardFolder, PRIVATE_FILE, PRIVATE_FOLDER } from "../folders.ts";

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
    this.#folder = spoolFolder(home);
    mkdirSync(this.#folder, PRIVATE_FOLDER);
  }

  addEvent(event: GuardEvent): void {
    if (!this.#append(spoolFiles.events, event)) this.#uncounted++;
    if (this.#uncounted > 0) this.#countLoss();
  }

  /** One that does not fit is not lost: the next session sees it again. */
  addTool(tool: ObservedTool): void {
    this.#append(spoolFiles.tools, tool);
  }

  #append(name: string, entry: object): boolean {
    // The leading line feed keeps an entry apart from one that a crash or a full disk cut short.
    const line = Buffer.from(`\n${JSON.stringify(entry)}`);
    try {
      const descriptor = openSync(join(this.#folder, name), "a", PRIVATE_FILE);
      try {
        if (fstatSync(descriptor).size + line.length > MAX_SPOOL_FILE_BYTES) return false;
        writeFileSync(descriptor, line);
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
      mkdirSync(this.#folder, PRIVATE_FOLDER);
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
