import assert from "node:assert/strict";
import { existsSync, mkdirSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { killedSync, onFullDisk } from "../testing/faults.ts";
import {
  CLAUDE_FOLDER,
  claudeLoads,
  exits,
  launchOf,
  MANAGED_MCP,
  policyOnDisk,
  type Steps,
  type World,
} from "../testing/world.ts";

type Release = [names: string[], mode: string];

/** Kills the sync that takes `from` to `to` at each change to a file under `folder` in turn. */
async function killAtEveryPoint(world: World, from: Release, to: Release, folder: string) {
  const { device, publish } = world;
  for (let point = 1; ; point++) {
    await publish(from[0], { mode: from[1] });
    await exits(0, device.sync(), /policy=in-force/);
    const before = policyOnDisk();
    await publish(to[0], { mode: to[1] });
    const { status } = await killedSync(world, point, folder);
    if (status === 0) return assert.ok(point > 2);
    assert.equal(status, "SIGKILL");
    const between = policyOnDisk();
    assert.match(await claudeLoads(), /^(a|a,b)$/, `at point ${point}`);
    const { stdout } = await exits(0, device.sync(), /policy=in-force/);
    const after = policyOnDisk();
    for (const [index, content] of between.entries())
      assert.ok([before[index], after[index]].includes(content), stdout);
    assert.equal(existsSync(MANAGED_MCP), to[1] === "exclusive");
    assert.deepEqual(
      readdirSync(CLAUDE_FOLDER, { recursive: true }).filter((name) => name.includes("ambit-new")),
      [],
    );
  }
}

const open: Release = [["a", "b"], "allowlist"];
const exclusive: Release = [["a"], "exclusive"];

export const steps: Steps = {
  async "survives kill -9 at every change to a policy file, into and out of exclusive mode"(world) {
    await exits(0, world.device.enroll());
    await killAtEveryPoint(world, open, exclusive, CLAUDE_FOLDER);
    await killAtEveryPoint(world, exclusive, open, CLAUDE_FOLDER);
  },

  async "survives kill -9 at every change to its own state, and stays one device"(world) {
    await killAtEveryPoint(world, open, exclusive, world.device.state);
    assert.equal((await world.service.call("GET /devices")).items.length, 1);
  },

  async "keeps the policy and its identity when its own disk is full"({ device, publish, folder }) {
    const before = policyOnDisk();
    await publish(["b"]);
    await onFullDisk(device.state, folder(), 0, () => exits(2, device.sync(), /the disk is full/));
    assert.deepEqual(policyOnDisk(), before);
    await exits(0, device.sync());
    assert.equal(await claudeLoads(), "b");
  },

  async "is not taken for a clone after lost answers or syncs at the same time"({ device, front, service }) {
    front.meddle = () => ({ status: 502, text: "<html>Bad gateway</html>" });
    await exits(4, device.sync(), /not Ambit's \(502\)/);
    front.meddle = undefined;
    await Promise.all([1, 2, 3].map(() => exits(0, device.sync())));
    assert.equal((await service.call("GET /devices")).items.length, 1);
  },

  async "refuses another device's release"({ device, createDevice, front, publish }) {
    const other = createDevice();
    await exits(0, other.enroll());
    await publish(["a"]);

    await exits(0, other.ambit(["sync", "--dry-run"]));
    const theirs = front.lastRelease;
    front.meddle = (route) => (route === "GET release" ? { status: 200, text: theirs } : undefined);
    await exits(5, device.sync(), /signed for another device/);
  },

  async "follows a move to a group with an earlier release"({ device, service, publish }) {
    await service.call("POST /groups", { name: "pilot" });
    await service.call("PATCH /groups/pilot", { mode: "allowlist", delivery: "reporter" });
    await service.call("POST /releases", { confirm: true, groups: ["pilot"] });
    await publish(["b"], {}, ["default"]);
    await exits(0, device.sync(), /group=default/);
    await service.call(`PATCH /devices/${device.identity().deviceId}`, { group: "pilot" });
    await exits(0, device.sync(), /group=pilot policy=in-force/);
    assert.equal(await claudeLoads(), "a");
  },

  async "shows as shadowed when the console's settings outrank it, as Claude Code agrees"({ device, home }) {
    const cache = join(home, ".claude/remote-settings.json");
    mkdirSync(dirname(cache), { recursive: true });
    writeFileSync(cache, JSON.stringify({ allowedMcpServers: [{ serverCommand: launchOf("c") }] }));
    await exits(0, device.sync(), /policy=shadowed/);
    // The client reads that cache only when it is signed in.
    assert.equal(await claudeLoads({ ANTHROPIC_API_KEY: "any" }), "c");
    rmSync(cache, { force: true });
  },

  async "sends usage only when the organisation collects it, and then once a day"({
    device,
    service,
    front,
    home,
  }) {
    const call = { type: "tool_use", id: "1", name: "mcp__a__search" };
    mkdirSync(join(home, ".claude/projects/one"), { recursive: true });
    writeFileSync(
      join(home, ".claude/projects/one/session.jsonl"),
      JSON.stringify({ timestamp: new Date(), message: { content: [call] } }),
    );
    const uploads = () => front.routes.filter((route) => route === "PUT usage").length;
    await service.call("PATCH /settings", { collectUsage: false });
    front.routes.length = 0;
    await exits(0, device.sync());
    assert.equal(uploads(), 0);
    await service.call("PATCH /settings", { collectUsage: true });
    await exits(0, device.sync());
    await exits(0, device.sync());
    assert.equal(uploads(), 1);
    assert.equal((await device.shown()).accounts[0].usage[0].tool, "search");
  },

  async "keeps its policy when revoked, says so, and can enrol again"({ device, service, folder }) {
    const before = policyOnDisk();
    await service.call(`POST /devices/${device.identity().deviceId}/revoke`);
    await exits(3, device.sync(), /sync=not-enrolled/);
    await exits(1, device.ambit(["doctor", "--root", folder()]), /service +fault/);
    assert.deepEqual(policyOnDisk(), before);
    await exits(0, device.enroll(), /^Enrolled/);
    await exits(0, device.sync(), /group=default policy=in-force/);
  },
};
