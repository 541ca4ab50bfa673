import type { ClientId } from "@ambit/schema";
import { eq } from "drizzle-orm";
import { afterAll, expect, test } from "vitest";
import { accounts } from "../../fleet/inventory/tables.ts";
import { startTestService } from "../../testing/test-service.ts";
import { installed, newGroup } from "../testing/scenario.ts";
import { readServersFor } from "./group-servers.ts";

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

function denyAtOnce({ name }: { name: string }, ...servers: string[]) {
  const rules = servers.map((server) => ({ server, reason: "Bad", groups: [name] }));
  return admin.post("/releases/emergency-deny", { rules, confirm: true });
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

test("a denied name is spared just when some launch of it is not denied, however many are", async () => {
  const launches = {
    "denied exactly": (index: number) => ["bunx", "other@1.0.0", `--${index}`],
    "denied by range": (index: number) => ["bunx", "bad@1.0.0", `--${index}`],
    "outside the range": (index: number) => ["bunx", "bad@2.0.0", `--${index}`],
    "another server": (index: number) => ["bunx", "good@1.0.0", `--${index}`],
  };
  for (const last of [undefined, "outside the range", "another server"] as const) {
    const group = await newGroup(service, { mode: "monitor" });
    const commands = [0, 1, 2, 3].flatMap((index) => [
      launches["denied exactly"](index),
      launches["denied by range"](index),
    ]);
    for (const command of [...commands, ...(last ? [launches[last](0)] : [])]) {
      await group.enrol([installed("files", { client: "gemini-cli", command })]);
      if (command[1] === "other@1.0.0")
        await group.deny("other", { serverCommand: command, name: undefined });
    }
    await group.publish();
    const rules = [{ server: "npm:bad", versions: "1.x", reason: "Bad", groups: [group.name] }];
    await admin.post("/releases/emergency-deny", { rules, confirm: true });
    const { body } = await admin.send(
      "GET",
      `/groups/${group.name}/files/gemini-cli/settings.json?platform=linux`,
    );
    expect(body.mcp?.excluded, last).toEqual(last ? undefined : ["files"]);
  }
});

test("a deny does not bring everyone's launch of its name into the release", async () => {
  const group = await newGroup(service, { mode: "monitor" });
  for (const reference of ["worse", "files --a", "files --b", "files --c"])
    await group.enrol([installed("files", { command: ["bunx", ...reference.split(" ")] })]);
  const rules = [{ id: "1", action: "deny" as const, server: "npm:worse", reason: "Bad" }];
  const servers = await readServersFor(service.db, group.name, { rules }, rules);
  expect(servers.map(({ command }) => command?.[1])).toEqual(["worse", "files"]);
});

test("repeating an emergency deny lists the launches that came since", async () => {
  const group = await newGroup(service, { mode: "monitor" });
  await denyAtOnce(group, "npm:first");
  await group.enrol([
    installed("first", { command: ["bunx", "first", "--late"] }),
    installed("second", { command: ["bunx", "second", "--own"] }),
  ]);
  await denyAtOnce(group, "npm:second");
  expect(await group.settingsText()).toContain("--own");
  await denyAtOnce(group, "npm:first");
  expect(await group.settingsText()).toContain("--late");
});

test("an emergency lists the launches of a deny that it repeats beside a new one", async () => {
  const group = await newGroup(service, { mode: "monitor" });
  await denyAtOnce(group, "npm:third");
  await group.enrol([installed("third", { command: ["bunx", "third", "--late"] })]);
  await denyAtOnce(group, "npm:third", "npm:fourth");
  expect(await group.settingsText()).toContain("--late");
});
