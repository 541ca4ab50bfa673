import { expect, test, vi } from "vitest";
import { giveWay } from "./give-way.ts";

test("work with long steps does not keep other work from its turn", async () => {
  let now = 0;
  const clock = vi.spyOn(performance, "now").mockImplementation(() => now);
  const finished: string[] = [];
  async function work(name: string, steps: number, stepMs: number) {
    for (let step = 0; step < steps; step++) {
      await giveWay();
      now += stepMs;
    }
    finished.push(name);
  }
  await Promise.all([work("long", 50, 20), work("short", 3, 2)]);
  clock.mockRestore();
  expect(finished).toEqual(["short", "long"]);
});
