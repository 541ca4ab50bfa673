import { COMPILING_CAPABILITY, type Installation } from "@ambit/schema";
import { afterAll, beforeAll, expect, test } from "vitest";
import { account, digestOf, serverPage } from "../../testing/test-fleet.ts";
import { startTestService, type TestService } from "../../testing/test-service.ts";
import { installed, newGroup } from "../testing/scenario.ts";

let service: TestService;
beforeAll(async () => {
  service = await startTestService();
});
afterAll(() => service.close());

async function deniedIn(name: string, settings = {}) {
  const group = await newGroup(service, settings);
  await group.deny(name, { serverCommand: undefined, server: `npm:${name}` });
  return {
    ...group,
    /** A device whose files are all in place. */
    async proving(release: number, servers: Installation[], capability = COMPILING_CAPABILITY) {
      const device = await group.enrol(servers);
      await device.checkIn(capability);
      await device.fetchRelease();
      const clients = ["claude-code", "codex", "gemini-cli"].map((client) => ({ client, state: "in force" }));
      await device.prove({ release, clients });
      return device;
    },
    async exposure() {
      const { id } = await serverPage(service, `npm:${name}`);
      const { items, ...totals } = await service.admin.get(`/servers/${id}/exposure`);
      return { ...totals, items, causes: items.map(({ client, cause }: any) => `${client} ${cause}`).sort() };
    },
    rollout: async () =>
      (await service.admin.get("/rollout")).groups.find((each: any) => each.name === group.name),
    async devices(query: string) {
      const { items } = await service.admin.get(`/rollout/devices?group=${group.name}&${query}`);
      return items.map(({ id }: any) => id).sort();
    },
  };
}

test("a deny is followed from the draft to each client, and is in force only where it is enforced", async () => {
  const group = await deniedIn("mail");
  const away = await group.enrol([installed("mail")]);
  expect((await group.exposure()).causes).toEqual(["claude-code not released"]);
  const { number } = await group.publish();

  const blocked = await group.proving(number, [installed("mail")]);
  const codex = await group.proving(number, [installed("mail", { client: "codex" })]);
  const zed = await group.proving(number, [installed("mail", { client: "zed" })]);
  const later = await group.proving(number, [installed("mail", { command: ["bunx", "mail", "--new"] })]);
  const off = await group.proving(number, [installed("mail", { client: "codex", state: "disabled" })]);

  const exposure = await group.exposure();
  expect(exposure).toMatchObject({ people: 5, exposed: 4 });
  expect(exposure.causes).toEqual([
    "claude-code not delivered",
    "claude-code not enforced",
    "codex not enforced",
    "zed not enforced",
  ]);
  expect(exposure.items.find(({ cause }: any) => cause === "not delivered").accounts).toEqual([
    { deviceId: away.id, hostname: away.hostname, account: "dev-1" },
  ]);

  const rollout = await group.rollout();
  expect(rollout).toMatchObject({ devices: 6, states: { "in force": 2, "not enforced": 3, unknown: 1 } });
  expect(rollout.clients.find(({ client }: any) => client === "codex").states).toMatchObject({
    "in force": 4,
    "not enforced": 1,
  });
  expect(await group.devices("state=in force")).toEqual([blocked.id, off.id].sort());
  expect(await group.devices("state=not enforced")).toEqual([codex.id, zed.id, later.id].sort());
  expect(await group.devices("state=not enforced&client=zed")).toEqual([zed.id]);
  expect((await service.admin.get(`/devices/${codex.id}`)).proof.clients).toContainEqual({
    client: "codex",
    state: "not enforced",
    detail: expect.stringContaining("Codex has no list of denied launches"),
  });
});

test("an emergency deny lists the launches of a group that has had no release", async () => {
  const group = await newGroup(service);
  const command = ["bunx", "first@2.0.0", "--own"];
  const device = await group.enrol([installed("first", { command })]);
  const rules = [{ action: "deny", server: "npm:first", reason: "Malicious", groups: [group.name] }];
  await service.admin.post("/releases/emergency-deny", { rules, confirm: true });
  const file = `/groups/${group.name}/files/claude-code/managed-settings.json?platform=linux`;
  expect((await service.admin.get(file)).deniedMcpServers).toContainEqual({ serverCommand: command });
  expect(JSON.stringify((await device.sync())?.files)).toContain("first@2.0.0");
});

test("under reporter delivery only an old reporter, or a name that two servers share, lets it through", async () => {
  const group = await deniedIn("squat", { delivery: "reporter" });
  const { number } = await group.publish();
  const spelling = { command: ["bunx", "squat", "--new"] };
  await group.proving(number, [installed("squat", spelling), installed("squat", { client: "codex" })]);
  await group.proving(number, [installed("squat", { client: "gemini-cli" })]);
  expect(await group.exposure()).toMatchObject({ people: 2, exposed: 0 });

  await group.proving(number, [installed("squat", spelling)], 1);
  const client = "gemini-cli";
  await group.proving(number, [installed("real", { client }), installed("real", { client, ...spelling })]);
  expect((await group.exposure()).items.map(({ reason }: any) => reason).sort()).toEqual([
    expect.stringContaining("only by its name"),
    expect.stringContaining("reporter is too old"),
  ]);
  expect((await group.rollout()).states).toMatchObject({ "in force": 2, "not enforced": 2 });
});

test("with the automatic guard a deny is in force in Cursor, which still starts the server", async () => {
  const group = await deniedIn("hooked", { delivery: "reporter", automaticGuard: true });
  const { number: release } = await group.publish();
  const device = await group.proving(release, [installed("hooked", { client: "cursor" })]);
  expect((await group.exposure()).causes).toEqual(["cursor not enforced"]);

  await device.prove({ release, clients: [], automaticGuard: { state: "on" } });
  expect((await group.exposure()).causes).toEqual(["cursor calls refused"]);
  expect((await group.rollout()).states).toMatchObject({ "in force": 1 });

  await group.deny("other");
  await group.publish();
  expect((await group.exposure()).causes).toEqual(["cursor not delivered"]);
});

test("another account's server of the same name lets a denied one through, since the device has one file", async () => {
  const group = await deniedIn("shared", { delivery: "reporter", automaticGuard: false });
  const device = await group.proving((await group.publish()).number, []);
  const client = "gemini-cli";
  const accounts = [installed("shared", { client, name: "mine" }), installed("mine", { client })].map(
    (server, index) => account({ name: `dev-${index}`, servers: [server] }),
  );
  const report = { format: 1, platform: "linux", accounts };
  await device.put("/device/report", { hash: digestOf(report), report });
  expect((await group.exposure()).items).toMatchObject([
    { cause: "not enforced", reason: expect.stringContaining("only by its name"), people: 1 },
  ]);
});

test("a device that moves to a group with no release is held to the deny that it keeps", async () => {
  const group = await deniedIn("moved", { delivery: "reporter" });
  const device = await group.proving((await group.publish()).number, [installed("moved")]);
  const { name } = await newGroup(service);
  await service.admin.post("/devices/move", { ids: [device.id], group: name, confirm: true });
  expect(await group.exposure()).toMatchObject({ people: 1, causes: [] });
  const [{ verdict }] = (await service.admin.get(`/devices/${device.id}`)).accounts[0].servers;
  expect(verdict).toMatchObject({ verdict: "blocked", enforced: true });
});

test("the rollout follows a device's reports, its reporter, its releases and its group", async () => {
  const group = await deniedIn("late", { delivery: "reporter" });
  const device = await group.proving((await group.publish()).number, [], 1);
  const unenforced = async (of = group) => (await of.rollout()).states["not enforced"];
  async function sync() {
    const { release } = await device.fetchRelease();
    await device.prove({ release: release.number, group: release.group, clients: [] });
  }
  expect(await unenforced()).toBe(0);

  const late = installed("late", { command: ["bunx", "late", "--new"] });
  await device.upload([late, installed("other", { client: "zed" })]);
  expect(await unenforced()).toBe(1);
  await device.checkIn(COMPILING_CAPABILITY);
  expect(await unenforced()).toBe(0);

  await group.deny("other");
  await group.publish();
  expect((await group.rollout()).states).toMatchObject({ pending: 1, "not enforced": 0 });
  await sync();
  await service.runJob("judge devices");
  expect((await service.admin.get(`/rollout/devices?group=${group.name}`)).items[0].clients).toEqual([
    { client: "zed", state: "not enforced", detail: expect.stringContaining("the denied other") },
  ]);

  const lenient = await deniedIn("unused");
  await lenient.publish();
  await service.admin.post("/devices/move", { ids: [device.id], group: lenient.name, confirm: true });
  await sync();
  expect((await lenient.rollout()).states).toMatchObject({ "in force": 1, "not enforced": 0 });
});
