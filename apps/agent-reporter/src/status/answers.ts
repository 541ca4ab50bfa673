import { chownSync } from "node:fs";
import type { RequestAnswer } from "@ambit/schema";
import { statePath } from "../state/directory.ts";
import { type StateFile, stateFile } from "../state/state-file.ts";
import { letWindowsAccountRead } from "../state/windows.ts";
import { currentOwner, shortOwner } from "./file-owner.ts";

function fileName(owner: string): string {
  return `${encodeURIComponent(shortOwner(owner))}.json`;
}

function answersFile(owner: string): StateFile<{ items: RequestAnswer[] }> {
  return stateFile("answers", fileName(owner));
}

/** The folder is the sync's alone, so the account cannot swap the file for a link before it is handed over. */
export function publishAnswers(directory: string, owner: string, items: RequestAnswer[]): void {
  answersFile(owner).write(directory, { items });
  const path = statePath(directory, "answers", fileName(owner));
  if (process.platform === "win32") letWindowsAccountRead(path, owner);
  else chownSync(path, Number(owner), -1);
}

export function readOwnAnswers(directory: string): RequestAnswer[] {
  return answersFile(currentOwner()).read(directory)?.items ?? [];
}
