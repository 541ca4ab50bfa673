import { readFileSync } from "node:fs";
import { errorCode, UserError } from "../cli/user-error.ts";
import { writeAtomically } from "./atomic-file.ts";
import { type StateFolder, statePath } from "./directory.ts";

const FORMAT = 1;

export interface StateFile<Value> {
  /** Undefined when it was never written. */
  read(directory: string): Value | undefined;
  write(directory: string, value: Value): void;
}

export function readIfPresent(path: string): Buffer | undefined {
  try {
    return readFileSync(path);
  } catch (error) {
    if (errorCode(error) === "ENOENT") return undefined;
    throw error;
  }
}

/** Strict JSON. Undefined for anything else. */
export function parseJsonText(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/**
 * A versioned JSON file that is replaced atomically. Damage is an error that gives `remedy` as the next step; a
 * file with no remedy can be rebuilt, so damage makes it read as never written.
 */
export function stateFile<Value extends object>(
  folder: StateFolder,
  name: string,
  remedy?: string,
): StateFile<Value> {
  return {
    read(directory) {
      const path = statePath(directory, folder, name);
      const text = readIfPresent(path)?.toString();
      if (text === undefined) return undefined;
      const { format, ...value } = (parseJsonText(text) ?? {}) as { format?: unknown };
      if (format === FORMAT) return value as Value;
      if (typeof format === "number" && format > FORMAT) {
        throw new UserError(`${path} was written by a newer ambit.`, "Install that version again.");
      }
      if (remedy) throw new UserError(`${path} is damaged.`, remedy);
      return undefined;
    },
    write(directory, value) {
      const content = `${JSON.stringify({ format: FORMAT, ...value })}\n`;
      writeAtomically(statePath(directory, folder, name), content, folder === "public" ? 0o644 : 0o600);
    },
  };
}
