import { setTimeout } from "node:timers/promises";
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

test("a rule is refused if it would bypass one that was written after the draft was read", async () => {
  const { updatedAt: seenUntil } = await admin.post("/rules", { ...allow("old", "1.0.0"), guard: {} });
  await setTimeout(5);
  await admin.post("/rules", { ...allow("new", "1.0.0"), guard: {} });
  const send = (name: string) =>
    admin.send("POST", "/rules/bulk", { rules: [allow(name, "^1.0.0")], seenUntil });
  expect((await send("new")).body.error).toMatchObject({
    code: "edit-conflict",
    message: expect.stringContaining("bypass the guard"),
  });
  expect((await send("old")).body.items).toHaveLength(1);
});

test("a group changes with the rules or not at all, and only for an admin", async () => {
  const group = { name: "default", mode: "allowlist", seen: { mode: "monitor" } };
  const body = { rules: [allow("with-group", "1.0.0")], group };
  const state = async () => [
    (await admin.get("/groups")).items[0].mode,
    (await draft()).includes("npm:with-group 1.0.0"),
  ];
  const { token } = await admin.post("/api-tokens", { name: "approver", role: "approver" });
  expect(await refusal(service.as(token).send("POST", "/rules/bulk", body))).toBe("403 forbidden");
  await admin.send("POST", "/rules/bulk", { ...body, group: { ...group, seen: { mode: "exclusive" } } });
  await admin.send("POST", "/rules/bulk", { ...body, rules: [allow("with-group", "no range")] });
  expect(await state()).toEqual(["monitor", false]);
  await admin.post("/rules/bulk", body);
  expect(await state()).toEqual(["allowlist", true]);
});
