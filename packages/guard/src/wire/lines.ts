export const MAX_MESSAGE_MEGABYTES = 64;
export const NEWLINE = 0x0a;

export function isBlank(line: Buffer): boolean {
  return line.length <= 2 && line.toString().trim() === "";
}

/** Gives a consumer of chunks. Each line keeps its line feed; one past the limit is dropped as it arrives. */
export function splitLines(
  onLine: (line: Buffer) => void,
  onTooLong: () => void,
  maxBytes = MAX_MESSAGE_MEGABYTES * 1024 * 1024,
): (chunk: Buffer) => void {
  let pieces: Buffer[] = [];
  let size = 0;
  return (chunk) => {
    for (let start = 0; start < chunk.length; ) {
      const newline = chunk.indexOf(NEWLINE, start);
      const end = newline < 0 ? chunk.length : newline + 1;
      const piece = end - start === chunk.length ? chunk : chunk.subarray(start, end);
      const wasWithinLimit = size <= maxBytes;
      start += piece.length;
      size += piece.length;
      if (size <= maxBytes) pieces.push(piece);
      else if (wasWithinLimit) {
        pieces = [];
        onTooLong();
      }
      if (newline < 0) return;
      const line = pieces.length > 1 ? Buffer.concat(pieces) : pieces[0];
      pieces = [];
      size = 0;
      if (line) onLine(line);
    }
  };
}
