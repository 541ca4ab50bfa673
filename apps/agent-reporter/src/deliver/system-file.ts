import { closeSync, constants, fstatSync, openSync, readFileSync } from "node:fs";
import { errorCode } from "../cli/user-error.ts";

const MAX_BYTES = 32 * 1024 * 1024;

interface SystemFile {
  /** Absent when something is there that cannot be read as a policy file. */
  bytes?: Buffer;
  mode: number;
}

/** A file in a system policy folder, through links as a client would. Undefined when nothing is there. */
export function readSystemFile(path: string): SystemFile | undefined {
  let descriptor: number | undefined;
  try {
    // Without O_NONBLOCK, a FIFO would hang the sync.
    descriptor = openSync(path, constants.O_RDONLY | constants.O_NONBLOCK);
    const stats = fstatSync(descriptor);
    const isUsable = stats.isFile() && stats.size <= MAX_BYTES;
    return { bytes: isUsable ? readFileSync(descriptor) : undefined, mode: stats.mode & 0o777 };
  } catch (error) {
    return ["ENOENT", "ENOTDIR"].includes(errorCode(error) ?? "") ? undefined : { mode: 0 };
  } finally {
    if (descriptor !== undefined) closeSync(descriptor);
  }
}
