import type { ClientId } from "@ambit/schema";
import { eq } from "drizzle-orm";
import { afterAll, expect, test } from "vitest";
import { accounts } from "../../fleet/inventory/tables.ts";
import { startTestService } from "../../testing/test-service.ts";
import { installed, newGroup } from "../testing/scenario.ts";

const service = await startTestService();
const { admin } = service;
afterAll(() => service.close());

/** Most have version 1.1.0 and one has 1.2.0, all under the name `mine`. */
async function monitoredGroup(server: string, client: ClientId, fields: object = {}) {
  const group = await newGroup(service, { mode: "monitor" });
  for (const version of ["1.1.0", "1.1.0", "1.2.0"])
    await group.enrol([installed("mine", { client, command: ["bunx", `${server}@${version}`] })]);
  const rule = { action: "allow", server: `npm:${server}`, versions: "^1.0.0", reason: "Reviewed" };
  await admin.post("/rules", { ...rule, groups: [group.name], ...fields });
  await group.publish();
  return group;
}

function makeLarge({ name }: { name: string }) {
  return service.db.update(accounts).set({ installationCount: 20_000 }).where(eq(accounts.countedIn, name));
}

test("an emergency deny of the commonest launch keeps a denied tool denied for the others", async () => {
  const group = await monitoredGroup("notes", "claude-code", { tools: { deny: ["erase"] } });
  const rules = [{ server: "npm:notes", versions: "1.1.0", reason: "Bad", groups: [group.name] }];
  await admin.post("/releases/emergency-deny", { rules, confirm: true });
  expect(JSON.parse(await group.settingsText()).permissions.deny).toContain("mcp__mine__erase");
});

test("so does an exact deny in a large fleet", async () => {
  const group = await monitoredGroup("diary", "claude-code", { tools: { deny: ["erase"] } });
  await makeLarge(group);
  await group.deny("bad", { serverCommand: ["bunx", "diary@1.1.0"] });
  await group.publish();
  expect(JSON.parse(await group.settingsText()).permissions.deny).toContain("mcp__mine__erase");
});

test("an exact deny's own name spares an allowed launch that has it, in a large fleet", async () => {
  const group = await monitoredGroup("wiki", "gemini-cli");
  await makeLarge(group);
  await group.deny("mine", { serverCommand: ["bunx", "wiki@1.1.0"] });
  const { items } = (await group.preview()).impact;
  expect(items.map(({ command }: any) => command)).toEqual([["bunx", "wiki@1.1.0"]]);
});

test("allowing a server's other versions leaves alone a name that its denied version shares", async () => {
  const group = await newGroup(service, { mode: "monitor" });
  for (const reference of ["mailer@1.0.0", "the-real-one"])
    await group.enrol([installed("mail", { client: "gemini-cli", command: ["bunx", reference] })]);
  const rule = { server: "npm:mailer", reason: "Decided", groups: [group.name] };
  await admin.post("/rules", { ...rule, action: "deny", versions: "1.0.0" });
  await group.publish();
  await makeLarge(group);
  await admin.post("/rules", { ...rule, action: "allow", versions: "^2.0.0" });
  expect((await group.preview()).impact.items).toEqual([]);
});

test("what an exact rule takes from a server rule shows in its own preview, and not in the next", async () => {
  const group = await monitoredGroup("memo", "codex");
  await admin.patch(`/groups/${group.name}`, { mode: "allowlist" });
  await group.publish();
  await makeLarge(group);
  const serverCommand = ["bunx", "memo@1.1.0"];
  await admin.post("/rules", {
    action: "allow",
    serverCommand,
    name: "exact",
    reason: "Own",
    groups: [group.name],
  });
  await group.publish();
  expect((await group.preview()).changed).toBe(false);
});
