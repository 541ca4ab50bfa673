import { COMPILING_CAPABILITY, type Installation } from "@ambit/schema";
import { afterAll, beforeAll, expect, test } from "vitest";
import { startTestService, type TestService } from "../../testing/test-service.ts";
import { installed, newGroup, npx } from "../testing/scenario.ts";

let service: TestService;
beforeAll(async () => {
  service = await startTestService();
});
afterAll(() => service.close());

function ofServer(key: string, fields: object = {}) {
  return { serverCommand: undefined, server: key, ...fields };
}

function inProject(name: string, folder: string, fields: Partial<Installation>) {
  const project = `\${HOME}/code/${folder}`;
  return installed(name, { scope: "project", project, path: `${project}/config`, ...fields });
}

async function rowsOf(group: Awaited<ReturnType<typeof newGroup>>) {
  const { items } = (await group.preview()).impact;
  return items.map((row: any) => `${row.effect} ${row.installations} ${row.command.join(" ")}`).sort();
}

async function blockedOn({ id }: { id: string }) {
  const { accounts } = await service.admin.get(`/devices/${id}`);
  return accounts[0].servers.flatMap(({ verdict, command }: any) =>
    verdict.verdict === "blocked" ? `${command.join(" ")}: ${verdict.reason}` : [],
  );
}

test("a deny that makes Codex list its servers costs one of two that share a name, and the preview says so", async () => {
  const group = await newGroup(service, { delivery: "reporter", automaticGuard: false });
  const client = "codex";
  const twoNamed = [
    installed("db", { client }),
    inProject("db", "a", { client, command: ["uvx", "db==1.0"] }),
  ];
  const device = await group.enrol([installed("evil", { client }), ...twoNamed]);
  await group.enrol(twoNamed);
  await group.deny("unused");
  await group.publish();

  await group.deny("evil", ofServer("npm:evil"));
  expect(await rowsOf(group)).toEqual(["loses 1 npx -y evil@1.0.0", "loses 1 uvx db==1.0"]);
  const people = await service.admin.get(`/releases/preview/people?groups=${group.name}`);
  expect(people.items.map(({ deviceId }: any) => deviceId)).toEqual([device.id, device.id]);
  await group.publish();
  expect(await blockedOn(device)).toContainEqual(
    expect.stringMatching(/^uvx db==1.0: Another launch on this device/),
  );
});

test("a covered launch is lost in Gemini CLI where an uncovered one has its name", async () => {
  const group = await newGroup(service, { mode: "allowlist", delivery: "reporter", automaticGuard: false });
  const pinned = installed("pw", { client: "gemini-cli" });
  await group.enrol([pinned, inProject("pw", "a", { client: "gemini-cli", command: ["npx", "pw@latest"] })]);
  await group.enrol([pinned]);
  await group.allow("pw", ofServer("npm:pw", { versions: "1.0.0" }));
  expect(await rowsOf(group)).toEqual(["loses 1 npx -y pw@1.0.0", "loses 1 npx pw@latest"]);
});

test.each(["reporter", "mdm"])(
  "the deny of one project's script stops another with that command only if it has the same name too, under %s delivery",
  async (delivery) => {
    const group = await newGroup(service, { delivery, automaticGuard: false });
    const command = ["node", `${delivery}/index.js`];
    const device = await group.enrol(["a", "b"].map((folder) => inProject("own", folder, { command })));
    await group.deny("unused");
    await group.publish();
    await group.deny("own", ofServer(`script:\${HOME}/code/a/${delivery}/index.js`, { name: undefined }));
    expect((await group.preview()).impact.totals.loses).toBe(2);
    await group.publish();

    await device.upload([inProject("own", "a", { command }), inProject("other", "b", { command })]);
    await group.deny("later");
    await group.publish();
    const { accounts } = await service.admin.get(`/devices/${device.id}`);
    expect(
      accounts[0].servers.map(({ name, verdict }: any) => [name, verdict.verdict, verdict.enforced]),
    ).toEqual([
      ["own", "blocked", true],
      ["other", "allowed", true],
    ]);
  },
);

test("an unapproved script keeps loading where another project's approved one has its command", async () => {
  const group = await newGroup(service, { delivery: "reporter", automaticGuard: false });
  const command = ["node", "twin/index.js"];
  const device = await group.enrol([
    inProject("good", "a", { command }),
    inProject("other", "b", { command }),
  ]);
  await group.enrol([inProject("other", "b", { command })]);
  await group.change({ mode: "allowlist" });
  await group.allow("unused");
  await group.publish();
  await group.allow("good", ofServer("script:${HOME}/code/a/twin/index.js"));
  expect((await group.preview()).impact.totals.gains).toBe(2);
  await group.publish();
  expect(await blockedOn(device)).toEqual([]);
});

test("a reporter of version 0.1.0 loses the spellings that the release stops listing", async () => {
  const group = await newGroup(service, { mode: "allowlist" });
  const server = installed("old", { command: [...npx("old"), "--own"] });
  const [old, upgraded] = [await group.enrol([server]), await group.enrol([server])];
  await old.checkIn(1);
  await upgraded.checkIn(COMPILING_CAPABILITY);
  await group.allow("old", ofServer("npm:old", { versions: "1.0.0" }));
  await group.publish();

  await group.change({ delivery: "reporter" });
  expect(await rowsOf(group)).toEqual(["loses 1 npx -y old@1.0.0 --own"]);
  await group.publish();
  expect(await blockedOn(old)).toEqual([expect.stringContaining("reporter is too old")]);
  expect(await blockedOn(upgraded)).toEqual([]);
});

test("the guard pins a launch only on the devices that have its launch prefix", async () => {
  const group = await newGroup(service, { delivery: "reporter", automaticGuard: true });
  await group.deny("unused");
  const { number: release } = await group.publish();
  for (const state of ["on", "partial", "off"]) {
    const device = await group.enrol([installed("late", { command: ["npx", "late@latest"] })]);
    await device.fetchRelease();
    await device.prove({ release, clients: [], automaticGuard: { state } });
  }
  await group.allow("late", ofServer("npm:late", { versions: "1.0.0" }));
  await group.change({ mode: "allowlist" });
  expect(await rowsOf(group)).toEqual(["changes 1 npx late@latest", "loses 2 npx late@latest"]);
});

test("a new version behind the guard is a change for those who start it by name", async () => {
  const group = await newGroup(service, { mode: "allowlist" });
  const command = ["/usr/local/bin/ambit", "guard", "kept"];
  await group.enrol([installed("kept", { command, guarded: { command: npx("kept") } })]);
  const fields = ofServer("npm:kept", { guard: {}, digests: { "1.0.0": `sha256:${"a".repeat(64)}` } });
  const { id, ...rule } = await group.allow("kept", { ...fields, versions: "1.0.0" });
  await group.publish();
  const { action, name, reason, groups } = rule;
  await service.admin.put(`/rules/${id}`, {
    action,
    name,
    reason,
    groups,
    ...fields,
    versions: "1.0.0 || 9.0.0",
  });
  expect((await group.preview()).impact.items).toMatchObject([
    { effect: "changes", reason: "The guard starts npx -y kept@9.0.0, and no longer checks a digest" },
  ]);
});
