import { createHash } from "node:crypto";
import { mkdirSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { GuardError } from "./guard-error.ts";

export const PRIVATE_FILE = 0o600;

/** The guard's own files for one account. No sandboxed server may read or write them. */
export function guardFolder(home: string, ...inside: string[]): string {
  return join(home, ".ambit", "guard", ...inside);
}

/** Makes any text a file name. */
export function hashOf(content: string | Uint8Array): string {
  return createHash("sha256").update(content).digest("hex");
}

export function makePrivateFolder(path: string): string {
  try {
    mkdirSync(path, { recursive: true, mode: 0o700 });
    return path;
  } catch (error) {
    throw new GuardError(
      `The guard cannot keep its records: ${(error as Error).message}.`,
      "Make that folder writable.",
    );
  }
}

/** Whole or not at all, since other guards read and write the same files. */
export function writePrivate(path: string, content: string | Uint8Array, mode = PRIVATE_FILE): string {
  makePrivateFolder(dirname(path));
  writeFileSync(`${path}.${process.pid}`, content, { mode });
  renameSync(`${path}.${process.pid}`, path);
  return path;
}

/** Undefined when absent or damaged: the guard can make each of these files again. */
export function readPrivateJson<Value>(path: string): Value | undefined {
  try {
    return JSON.parse(readFileSync(path, "utf8"));
  } catch {
    return undefined;
  }
}
