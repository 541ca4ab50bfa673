import type { Platform } from "@ambit/schema";
import { isRecord } from "@ambit/text/formats";
import { unlessEmpty } from "../rules/definition.ts";
import type { Emitted } from "./types.ts";

export type Folders = Record<Platform, string>;

export function pathIn(folders: Folders, platform: Platform, ...names: string[]): string {
  return [folders[platform], ...names].join(platform === "windows" ? "\\" : "/");
}

/** No file where there is nothing to say, so that Ambit does not take a path that another team may use. */
export function jsonFiles(file: string, path: string | undefined, settings: object): Emitted["files"] {
  return unlessEmpty(settings) ? [{ file, path, content: jsonText(settings) }] : [];
}

/** Strictly, as clients read managed files. Undefined when there is no file, and null when it is not JSON. */
export function readJson(content: string | undefined): unknown {
  if (content === undefined) return undefined;
  try {
    return JSON.parse(content);
  } catch {
    return null;
  }
}

export function validateJsonObject({ content }: { content: string }): string | undefined {
  return isRecord(readJson(content)) ? undefined : "it is not a JSON object";
}

export function jsonText(value: object): string {
  return `${JSON.stringify(value, undefined, 2)}\n`;
}

/** Distinct, and in the order of their JSON, so that a diff between releases shows only what changed. */
export function sortedSet<Item>(items: readonly Item[]): Item[] {
  const byText = new Map(items.map((item) => [JSON.stringify(item), item]));
  return [...byText.keys()].sort().map((text) => byText.get(text) as Item);
}

/** In the order of its names, for the same reason. */
export function sortedRecord<Value>(entries: Iterable<[string, Value]>): Record<string, Value> {
  return Object.fromEntries([...new Map(entries)].sort(([one], [other]) => (one < other ? -1 : 1)));
}
