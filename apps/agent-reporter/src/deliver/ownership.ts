import { basename, dirname, join } from "node:path";
import type { ClientId } from "@ambit/schema";
import { stateFile } from "../state/state-file.ts";

/**
 * Ambit's title to one path. A firm claim holds whatever the file now contains. A claim is not firm just before a file
 * is created or removed, nor after delivery went to the MDM: then it holds only while the content is Ambit's own, so
 * neither a crash nor a handover can make someone else's file look like Ambit's.
 */
export interface Claim {
  client: ClientId;
  /** What Ambit put there, and during a change also what it is about to put. */
  digests: string[];
  firm: boolean;
  /** When it last undid someone's edit. */
  repairedAt?: string;
}

/** By absolute path. */
export type Claims = Record<string, Claim>;

const ownershipFile = stateFile<{ claims: Claims }>(
  "private",
  "ownership.json",
  "Delete it and the policy files that Ambit wrote, then run `ambit sync`.",
);

/** The empty file with which Ambit's MDM scripts mark one of theirs. */
export function markerPath(path: string): string {
  return join(dirname(path), `.${basename(path)}.ambit`);
}

export function readClaims(directory: string): Claims {
  return ownershipFile.read(directory)?.claims ?? {};
}

export function saveClaims(directory: string, claims: Claims): void {
  if (JSON.stringify(claims) === JSON.stringify(readClaims(directory))) return;
  ownershipFile.write(directory, { claims });
}
