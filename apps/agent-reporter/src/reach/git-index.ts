const HEADER_BYTES = 12;
const STAT_BYTES = 40;
const EXTENDED_FLAG = 0x4000;
const MAX_PATH_BYTES = 4096;

/**
 * The paths in a git index of version 2, 3 or 4, in git's own order. A damaged file gives those before
 * the damage. `hashBytes` is 20, or 32 in a SHA-256 repository.
 */
export function* indexedPaths(index: Buffer, hashBytes: number): Generator<string> {
  if (index.length < HEADER_BYTES || index.toString("latin1", 0, 4) !== "DIRC") return;
  const isCompressed = index.readUInt32BE(4) === 4;
  let path = "";
  let entry = HEADER_BYTES;
  for (let left = index.readUInt32BE(8); left > 0; left--) {
    const flags = entry + STAT_BYTES + hashBytes;
    if (flags + 2 > index.length) return;
    let start = flags + (index.readUInt16BE(flags) & EXTENDED_FLAG ? 4 : 2);
    // Version 4 gives how many bytes to drop from the previous path, then what follows.
    let dropped = isCompressed ? -1 : path.length;
    for (let more = isCompressed; more; start++) {
      const byte = index[start] ?? 0;
      dropped = (dropped + 1) * 128 + (byte & 0x7f);
      more = byte >= 0x80;
    }
    const end = index.indexOf(0, start);
    if (end < 0) return;
    path = path.slice(0, Math.max(0, path.length - dropped)) + index.toString("latin1", start, end);
    if (path.length > MAX_PATH_BYTES) return;
    yield path;
    entry = isCompressed ? end + 1 : entry + ((end - entry + 8) & ~7);
  }
}

/** A path as `indexedPaths` spells it: one character for each byte. */
export function indexSpelling(path: string): string {
  return Buffer.from(path).toString("latin1");
}
