import { join } from "node:path";

/** The guard's own files for one account. No sandboxed server may read or write them. */
export function guardFolder(home: string, ...inside: string[]): string {
  return join(home, ".ambit", "guard", ...inside);
}

export const PRIVATE_FOLDER = { recursive: true, mode: 0o700 } as const;
export const PRIVATE_FILE = 0o600;
