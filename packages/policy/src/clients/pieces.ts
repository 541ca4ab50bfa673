// Groups and platforms share most rules, so a rule's part of a file is written once, and each file joins the parts.
import type { Platform } from "@ambit/schema";
import type { Approval } from "../rules/plan.ts";
import { rememberByObject, rememberByText } from "../rules/remember.ts";

/** One entry of a long list or table, as its file has it. `key` orders it, and tells it from the others. */
export interface Piece {
  key: string;
  text: string;
}

/** Distinct and in a fixed order, so that a diff between releases shows only what changed. */
export function inOrder<Item extends { key: string }>(items: readonly Item[]): Item[] {
  return items
    .toSorted((a, b) => (a.key < b.key ? -1 : 1))
    .filter((item, index, sorted) => item.key !== sorted[index + 1]?.key);
}

/** `flat`, which is many times slower. */
export function concat<Item>(lists: Item[][]): Item[] {
  return ([] as Item[]).concat(...lists);
}

function indented(text: string, depth: number): string {
  const indent = "  ".repeat(depth);
  return text
    .split("\n")
    .map((line) => indent + line)
    .join("\n");
}

/** An item of a JSON list. The usual depth is that of a list under a top-level key. */
export function jsonItem(value: unknown, depth = 2): Piece {
  return { key: JSON.stringify(value), text: indented(JSON.stringify(value, undefined, 2), depth) };
}

/** A member of a JSON object under a top-level key. */
export function jsonMember(name: string, value: unknown): Piece {
  return { key: name, text: indented(`${JSON.stringify(name)}: ${JSON.stringify(value, undefined, 2)}`, 2) };
}

/** JSON that is written already, and indented for its place. */
export class WrittenJson {
  readonly text: string;

  constructor([open, close]: "[]" | "{}", entries: string[], depth: number) {
    this.text =
      entries.length === 0
        ? `${open}${close}`
        : `${open}\n${entries.join(",\n")}\n${"  ".repeat(depth)}${close}`;
  }
}

export function jsonList(items: Piece[], depth = 1): WrittenJson {
  return new WrittenJson(
    "[]",
    items.map(({ text }) => text),
    depth,
  );
}

export function jsonObject(members: Piece[]): WrittenJson {
  return new WrittenJson(
    "{}",
    members.map(({ text }) => text),
    1,
  );
}

/** What `JSON.stringify` gives with two spaces. A top-level value may be written already. */
export function jsonText(settings: object): string {
  let members = "";
  for (const [name, value] of Object.entries(settings)) {
    if (value === undefined) continue;
    const text =
      value instanceof WrittenJson
        ? value.text
        : JSON.stringify(value, undefined, 2).replaceAll("\n", "\n  ");
    members += `${members && ","}\n  ${JSON.stringify(name)}: ${text}`;
  }
  return `{${members}${members && "\n"}}\n`;
}

/** For what depends on the platform only through a variable, since each has its homes in another place. */
export function rememberByApproval<Value>(
  compute: (approval: Approval, platform: Platform) => Value,
): (approval: Approval, platform: Platform) => Value {
  const anywhere = rememberByObject((approval: Approval) => compute(approval, "linux"));
  const byPlatform = rememberByText((platform) =>
    rememberByObject((approval: Approval) => compute(approval, platform as Platform)),
  );
  return (approval, platform) => (approval.hasVariable ? byPlatform(platform) : anywhere)(approval);
}
