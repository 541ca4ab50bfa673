import {
  chmodSync,
  closeSync,
  existsSync,
  fchmodSync,
  fsyncSync,
  mkdirSync,
  openSync,
  renameSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { basename, dirname, join } from "node:path";

/** Sets the mode outright: under a strict umask, a client could not read the policy and would run without it. */
export function makeReadableDirectory(path: string): void {
  if (existsSync(path)) return;
  makeReadableDirectory(dirname(path));
  mkdirSync(path, { recursive: true });
  chmodSync(path, 0o755);
}

/** Hidden and without the target's extension, so that no client loads it. Fixed, so that crashes leave only one. */
export function stagingPath(path: string): string {
  return join(dirname(path), `.${basename(path)}.ambit-new`);
}

/** Puts the whole content on disk beside `path`, ready to be renamed. */
export function stageFile(path: string, content: string | Uint8Array, mode: number): string {
  const staged = stagingPath(path);
  rmSync(staged, { force: true });
  const descriptor = openSync(staged, "wx", mode);
  try {
    fchmodSync(descriptor, mode);
    writeFileSync(descriptor, content);
    fsyncSync(descriptor);
  } catch (error) {
    rmSync(staged, { force: true });
    // A failed write does not say which file it was.
    throw Object.assign(error as Error, { path });
  } finally {
    closeSync(descriptor);
  }
  return staged;
}

/** Makes a rename or removal outlast a power cut. Windows cannot sync a folder. */
export function syncDirectory(directory: string): void {
  if (process.platform === "win32") return;
  const descriptor = openSync(directory, "r");
  try {
    fsyncSync(descriptor);
  } finally {
    closeSync(descriptor);
  }
}

export function writeAtomically(path: string, content: string | Uint8Array, mode: number): void {
  renameSync(stageFile(path, content, mode), path);
  syncDirectory(dirname(path));
}
