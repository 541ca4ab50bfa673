import type * as Crypto from "node:crypto";
import type { AccountFiles } from "../scan/account-files.ts";
import { child } from "../scan/paths.ts";
import type { FileList } from "./installed-package.ts";

export const MAX_FILES = 20_000;
const MAX_BYTES = 1024 * 1024 * 1024;

/** Loaded on first use: it takes a tenth of the time of a scan that digests nothing. */
function crypto(): typeof Crypto {
  return process.getBuiltinModule("node:crypto");
}

export function startHash(algorithm: "sha256" | "sha512"): Crypto.Hash {
  return crypto().createHash(algorithm);
}

function hashFile(files: AccountFiles, path: string, budget: { bytes: number }): string | undefined {
  const hash = startHash("sha256");
  function consume(chunk: Buffer): void {
    hash.update(chunk);
    budget.bytes -= chunk.length;
  }
  return files.readChunks(path, consume, { unlisted: true, maxBytes: budget.bytes })
    ? hash.digest("hex")
    : undefined;
}

export function digestFile(files: AccountFiles, path: string): string | undefined {
  const hex = hashFile(files, path, { bytes: MAX_BYTES });
  return hex && `sha256:${hex}`;
}

/** `contents` has, by name, the files that the caller has read already. */
export function digestFiles(
  files: AccountFiles,
  list: FileList | undefined,
  contents?: Map<string, Buffer>,
): string | undefined {
  if (!list || list.names.length === 0 || list.names.length > MAX_FILES) return undefined;
  const budget = { bytes: MAX_BYTES };
  const hash = startHash("sha256");
  for (const name of list.names.toSorted()) {
    // A line break in a name could pass for a second file.
    if (name.includes("\n")) return undefined;
    const bytes = contents?.get(name);
    const hex = bytes ? crypto().hash("sha256", bytes) : hashFile(files, child(list.root, name), budget);
    if (!hex) return undefined;
    hash.update(`${hex}  ${name}\n`);
  }
  return `sha256:${hash.digest("hex")}`;
}
