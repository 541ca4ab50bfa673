import { afterAll, expect, test } from "vitest";
import { startTestService } from "../../testing/test-service.ts";
import { refusal } from "../testing/scenario.ts";

const service = await startTestService();
const { admin } = service;
afterAll(() => service.close());

function allow(name: string, versions: string) {
  return { action: "allow", server: `npm:${name}`, versions, reason: "Reviewed" };
}

async function draft() {
  const { items } = await admin.get("/rules?sort=oldest");
  return items.map(({ server, versions }: any) => `${server} ${versions}`);
}

test("rules are added, replaced and deleted together, or not at all", async () => {
  const { items } = await admin.post("/rules/bulk", {
    rules: ["a", "b", "c"].map((name) => allow(name, "1.0.0")),
  });
  const [a, b, c] = items;
  const change = {
    rules: [allow("d", "1.0.0")],
    replace: [a, b].map(({ id, server }) => ({ ...allow("", "2.0.0"), server, id })),
    delete: [c.id],
    seen: { [a.id]: a.updatedAt, [b.id]: b.updatedAt },
  };
  const send = (fields: object) => refusal(admin.send("POST", "/rules/bulk", { ...change, ...fields }));
  expect(await send({ seen: { [b.id]: new Date(0).toISOString() } })).toBe("409 edit-conflict");
  expect(await send({ rules: [allow("d", "no range")] })).toMatch(/^4/);
  expect(await send({ delete: [b.id] })).toMatch(/^404/);
  expect(await send({ rules: [], replace: [], delete: [] })).toMatch(/^400/);
  expect(await draft()).toEqual(["npm:a 1.0.0", "npm:b 1.0.0", "npm:c 1.0.0"]);

  const { replaced } = await admin.post("/rules/bulk", change);
  expect(replaced.map(({ id }: any) => id)).toEqual([a.id, b.id]);
  expect(await draft()).toEqual(["npm:a 2.0.0", "npm:b 2.0.0", "npm:d 1.0.0"]);
});
