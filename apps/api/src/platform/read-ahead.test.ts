import { setTimeout } from "node:timers/promises";
import { expect, test } from "vitest";
import { readingAhead } from "./read-ahead.ts";

function reader(failing?: number) {
  const events: string[] = [];
  async function read(item: number) {
    events.push(`begin ${item}`);
    await setTimeout(1);
    events.push(`end ${item}`);
    if (item === failing) throw new Error("Not read");
    return item;
  }
  return { events, read };
}

test("one read is under way while the caller has the one before", async () => {
  const { events, read } = reader();
  for await (const item of readingAhead([1, 2], read)) events.push(`use ${item}`);
  expect(events).toEqual(["begin 1", "end 1", "begin 2", "use 1", "end 2", "use 2"]);
});

test("a read that fails while the caller is busy is thrown at its turn", async () => {
  const used: number[] = [];
  async function useAll() {
    for await (const item of readingAhead([1, 2, 3], reader(2).read)) used.push(await setTimeout(10, item));
  }
  await expect(useAll()).rejects.toThrow("Not read");
  expect(used).toEqual([1]);
});

test("a caller that stops early leaves no read under way", async () => {
  const { events, read } = reader();
  for await (const _ of readingAhead([1, 2, 3], read)) break;
  expect(events.at(-1)).toBe("end 2");
});
