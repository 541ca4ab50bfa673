import { sql } from "drizzle-orm";
import fc from "fast-check";
import { afterAll, expect, test } from "vitest";
import { startTestService } from "../../testing/test-service.ts";
import { has, newGroup } from "../testing/scenario.ts";

const service = await startTestService();
const { admin, db } = service;
afterAll(() => service.close());

test("a loss that is spread over people's own folders is one row, and the first", async () => {
  const group = await newGroup(service, { mode: "allowlist" });
  for (const folder of ["a", "b", "c"])
    await group.enrol([has("files", `npx -y files@1.0.0 \${HOME}/${folder}`)]);
  for (const _ of [1, 2]) await group.enrol([has("diary", "npx -y diary@1.0.0 ${HOME}/diary")]);
  const { impact } = await group.preview();
  expect(impact.items).toMatchObject([
    {
      serverKey: "npm:files",
      installations: 3,
      pathsVary: true,
      command: ["npx", "-y", "files@1.0.0", "${HOME}/…"],
    },
    { serverKey: "npm:diary", installations: 2, command: ["npx", "-y", "diary@1.0.0", "${HOME}/diary"] },
  ]);
  expect([impact.items[1].pathsVary, impact.moreItems]).toEqual([undefined, 0]);
});

test("a family that is spread over several slices is still one row, without the launches that a release lists", async () => {
  const group = await newGroup(service, { mode: "allowlist" });
  const serversOf = (device: number) =>
    Array.from({ length: 190 }, (_, index) =>
      has(`disk-${index % 2}`, `npx disk@1.0.0 \${HOME}/${device}/${index}`, "claude-code", {
        path: `/${index}.json`,
      }),
    );
  await group.enrol(serversOf(0));
  const rule = await group.allow("disk", { serverCommand: undefined, server: "npm:disk" });
  await group.publish();
  for (let device = 1; device < 18; device++) await group.enrol(serversOf(device));
  await admin.delete(`/rules/${rule.id}`);
  await group.change({ mode: "monitor" });
  expect((await group.preview()).impact).toMatchObject({
    people: { gains: 17 },
    items: [{ effect: "gains", installations: 17 * 190, pathsVary: true }],
  });
});

test("a row shows no path of somebody whom it is not about", async () => {
  const [strict, lax] = [await newGroup(service, { mode: "allowlist" }), await newGroup(service)];
  await strict.enrol([has("books", "npx -y books@1.0.0 ${HOME}/lost")]);
  await lax.enrol([has("books", "npx -y books@1.0.0 ${HOME}/kept")]);
  const { impact } = await admin.post("/releases/preview", {
    change: { kind: "publish", groups: [strict.name, lax.name] },
  });
  expect(impact.items).toMatchObject([{ installations: 1, groups: [strict.name] }]);
  expect(JSON.stringify(impact)).not.toContain("kept");
});

test("a family has a row for each rule that decides it, also behind the guard", async () => {
  const group = await newGroup(service, { mode: "allowlist" });
  const commandOf = (folder: string) => ["npx", "-y", "photos@1.0.0", `\${HOME}/${folder}`];
  for (const folder of ["a", "b", "c"]) {
    const guarded = { command: commandOf(folder) };
    await group.enrol([
      has("photos", commandOf(folder).join(" ")),
      has("photos", `ambit guard --name photos -- ${commandOf(folder).join(" ")}`, "vscode", { guarded }),
    ]);
  }
  await group.deny("photos", { serverCommand: commandOf("a"), reason: "Private" });
  const { items } = (await group.preview()).impact;
  expect(
    items.map((row: any) => [
      row.client,
      row.installations,
      row.command.at(-1),
      row.reason.startsWith("Denied"),
    ]),
  ).toEqual([
    ["vscode", 3, "${HOME}/…", false],
    ["claude-code", 2, "${HOME}/…", false],
    ["claude-code", 1, "${HOME}/a", true],
  ]);
});

test("an exact rule that writes the home as $HOME tells a family's launches apart", async () => {
  const group = await newGroup(service, { mode: "allowlist" });
  for (const folder of ["a", "b", "c"])
    await group.enrol([has("songs", `npx -y songs@1.0.0 \${HOME}/${folder}`, "gemini-cli")]);
  await group.allow("songs", { serverCommand: ["npx", "-y", "songs@1.0.0", "$HOME/c"], provide: {} });
  expect((await group.preview()).impact.totals.loses).toBe(2);
});

test("so does a limit on arguments", async () => {
  const group = await newGroup(service, { mode: "allowlist", delivery: "reporter" });
  for (const folder of ["a", "b", "c"])
    await (await group.enrol([has("maps", `npx -y maps@1.0.0 \${HOME}/${folder}`)])).checkIn(2);
  await group.allow("maps", {
    serverCommand: undefined,
    server: "npm:maps",
    arguments: { forbidden: ["*/b"] },
  });
  expect((await group.preview()).impact.items).toMatchObject([
    { effect: "loses", installations: 1, reason: "The rule does not allow ${HOME}/b." },
  ]);
});

test("so does the pattern that Codex has for somebody's variable", async () => {
  const group = await newGroup(service, { mode: "allowlist" });
  const enrol = (folder: string) => group.enrol([has("wiki", `npx -y wiki@1.0.0 ${folder}`, "codex")]);
  await enrol("${TEAM}/docs");
  const rule = await group.allow("wiki", { serverCommand: undefined, server: "npm:wiki" });
  await group.publish();
  await enrol("${HOME}/code/docs");
  await enrol("${HOME}/code");
  await admin.delete(`/rules/${rule.id}`);
  expect((await group.preview()).impact.totals.loses).toBe(2);
});

test("so does a rival on one person's device", async () => {
  const group = await newGroup(service, { delivery: "reporter", automaticGuard: false });
  const mail = (folder: string) => has("mail", `npx -y mail@1.0.0 --token <redacted> \${HOME}/${folder}`);
  const namesake = has("mail", "npx -y post@1.0.0", "claude-code", {
    scope: "project",
    path: "/a/.mcp.json",
  });
  for (const servers of [[mail("a"), namesake], [mail("b")], [mail("c")]])
    await (await group.enrol(servers)).checkIn(2);
  await group.deny("mail", { serverCommand: undefined, server: "npm:mail" });
  expect((await group.preview()).impact.totals).toMatchObject({ loses: 2, unenforced: 1 });
});

const folders = ["${HOME}/a", "${HOME}/b", "${HOME}/b/c", "${HOME}/d", "${TEAM}/c"];
const lines = ["notes@1.2.0", "notes@1.3.0", "notes", "tasks@1.0.0"].flatMap((reference) =>
  folders.map((folder) => `npx -y ${reference} ${folder}`),
);
const anyDevice = fc.uniqueArray(
  fc
    .tuple(
      fc.constantFrom("notes", "notes", "Notes", "mine"),
      fc.constantFrom(...lines),
      fc.constantFrom("claude-code", "claude-code", "codex", "gemini-cli", "vscode"),
    )
    .map(([name, line, client]) => has(name, line, client)),
  { selector: ({ client, name }) => client + name, minLength: 3, maxLength: 6 },
);
const anyRule = fc.constantFrom(
  { action: "allow", server: "npm:notes", versions: "1.2.0" },
  { action: "allow", server: "npm:notes", unpinned: true },
  { action: "allow", server: "npm:tasks" },
  { action: "allow", server: "npm:tasks", arguments: { forbidden: ["*/b*"] } },
  { action: "allow", serverCommand: ["npx", "-y", "notes@1.3.0", "${HOME}/a"] },
  { action: "deny", serverCommand: ["npx", "-y", "notes@1.2.0", "${HOME}/d"] },
  { action: "deny", server: "npm:notes", versions: "1.3.0" },
);
const anyRound = fc.record({
  rules: fc.uniqueArray(anyRule, { minLength: 1, maxLength: 3 }),
  mode: fc.constantFrom("monitor", "allowlist", "allowlist", "exclusive"),
  delivery: fc.constantFrom("mdm", "mdm", "reporter"),
  automaticGuard: fc.boolean(),
  arrivals: fc.array(anyDevice, { minLength: 2, maxLength: 2 }),
});

test("a preview's figures are the same whether launches are judged by family or one by one", async () => {
  const group = await newGroup(service);
  async function figures() {
    const { impact, confirmations } = await group.preview();
    return [impact.totals, impact.people, impact.clients, confirmations];
  }

  for (const { rules, arrivals, ...settings } of fc.sample(anyRound, {
    seed: 4,
    numRuns: 12,
    unbiased: true,
  })) {
    for (const servers of arrivals) await (await group.enrol(servers)).checkIn(2);
    const { items } = await admin.get("/rules");
    for (const { id } of items) await admin.delete(`/rules/${id}`);
    for (const rule of rules)
      await admin.post("/rules", { ...rule, reason: "Reviewed", groups: [group.name] });
    await group.change(settings);

    await db.execute(sql`delete from instance where key like 'launches reviewed by %'`);
    await db.execute(sql`update launches set family_id = null`);
    const oneByOne = await figures();
    await service.runJob("review after upgrade");
    expect(await db.$count(sql`launches`, sql`family_id is not null`)).toBeGreaterThan(0);
    expect(await figures()).toEqual(oneByOne);
    await admin.send("POST", "/releases", { groups: [group.name], confirm: true });
  }
});
