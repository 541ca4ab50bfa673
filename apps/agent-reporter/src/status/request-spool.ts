import {
  closeSync,
  constants,
  existsSync,
  fstatSync,
  lstatSync,
  opendirSync,
  openSync,
  readSync,
  renameSync,
  unlinkSync,
} from "node:fs";
import type { DeviceRequest } from "@ambit/schema";
import { stageFile } from "../state/atomic-file.ts";
import { statePath } from "../state/directory.ts";
import { parseJsonText } from "../state/state-file.ts";
import { currentOwner, ownerOf, shortOwner } from "./file-owner.ts";

/** What the service takes in one body. */
const MAX_REQUEST_BYTES = 1024 * 1024;
const MAX_ENTRIES = 10_000;

interface SpooledRequest {
  owner: string;
  /** Unchecked, and undefined if it is not JSON: any account can write anything here. */
  value: unknown;
  remove: () => void;
}

export function leaveRequest(directory: string, request: DeviceRequest): void {
  const path = statePath(directory, "requests", `${request.id}.json`);
  renameSync(stageFile(path, JSON.stringify(request), 0o600), path);
}

function listSpool(folder: string): string[] {
  if (!existsSync(folder)) return [];
  const names: string[] = [];
  const listing = opendirSync(folder);
  for (let entry = listing.readSync(); entry && names.length < MAX_ENTRIES; entry = listing.readSync()) {
    if (entry.name.endsWith(".json") && !entry.isDirectory()) names.push(entry.name);
  }
  listing.closeSync();
  return names;
}

/** Judges the open file, not the name, which its owner can swap at any time. */
function readSpooled(path: string): Omit<SpooledRequest, "remove"> | undefined {
  // Windows has no O_NOFOLLOW.
  if (!lstatSync(path).isFile()) return undefined;
  const descriptor = openSync(path, constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK);
  try {
    const stats = fstatSync(descriptor);
    // A hard link would pass another account's file off as that account's request.
    if (!stats.isFile() || stats.nlink !== 1 || stats.size > MAX_REQUEST_BYTES) return undefined;
    const bytes = Buffer.alloc(stats.size);
    const text = bytes.toString("utf8", 0, readSync(descriptor, bytes));
    return { owner: ownerOf(path, stats), value: parseJsonText(text) };
  } finally {
    closeSync(descriptor);
  }
}

function discard(path: string): void {
  try {
    unlinkSync(path);
  } catch {
    // Gone already, or swapped for a folder, which root must not descend into.
  }
}

/** The entries that the caller can read; `request` is missing from one that is not a plain file of its own. */
function* entries(directory: string): Generator<{ path: string; request?: Omit<SpooledRequest, "remove"> }> {
  for (const name of listSpool(statePath(directory, "requests"))) {
    const path = statePath(directory, "requests", name);
    try {
      yield { path, request: readSpooled(path) };
    } catch {
      // Another account's, or gone since the listing.
    }
  }
}

/** For the sync. Clears away links, FIFOs and the like without reading through them. */
export function* collectRequests(directory: string, mostPerOwner: number): Generator<SpooledRequest> {
  const counts = new Map<string, number>();
  for (const { path, request } of entries(directory)) {
    if (!request) {
      discard(path);
      continue;
    }
    const count = (counts.get(request.owner) ?? 0) + 1;
    counts.set(request.owner, count);
    if (count <= mostPerOwner) yield { ...request, remove: () => discard(path) };
  }
}

/** What the caller has left and no sync has picked up yet. */
export function ownWaitingRequests(directory: string): unknown[] {
  const own = shortOwner(currentOwner());
  return [...entries(directory)].flatMap(({ request }) =>
    request && shortOwner(request.owner) === own ? [request.value] : [],
  );
}
