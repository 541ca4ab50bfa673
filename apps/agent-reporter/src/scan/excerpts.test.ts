import { rmSync } from "node:fs";
import { expect, it, vi } from "vitest";
import { codex } from "../reach/testing/homes.ts";
import { Excerpts, type SavedExcerpts } from "./excerpts.ts";
import { createDevice } from "./testing/device.ts";

const REQUIREMENTS = "etc/codex/requirements.toml";
const LISTS = '[mcp_servers.notes.identity]\ncommand = "notes"\n[plugins."none@ambit".mcp_servers]\n';
const allowing = (policy: string) => `allowed_approval_policies = ["${policy}"]\n${LISTS}`;

function throughJson(saved: SavedExcerpts | undefined): SavedExcerpts | undefined {
  return saved && JSON.parse(JSON.stringify(saved));
}

/** Each scan gets what the last one saved, as in a sync, and must report what a scan with no excerpts does. */
function syncedDevice(requirements: string) {
  const device = createDevice();
  device.write({ ...codex('approval_policy = "never"'), [REQUIREMENTS]: requirements });
  let saved: SavedExcerpts | undefined;
  async function sync() {
    const excerpts = new Excerpts(saved);
    const { findingsOf, ...account } = await device.scan({ excerpts });
    expect(await device.scan()).toEqual({ ...account, findingsOf: expect.any(Function) });
    const changed = throughJson(excerpts.toSave());
    saved = changed ?? saved;
    return {
      approval: account.clients.find(({ client }) => client === "codex")?.gates?.approval.state,
      invalid: findingsOf("invalid-config").length,
      written: changed?.map(([, excerpt]) => excerpt),
    };
  }
  return { device, sync };
}

it("makes an excerpt once for each text and recipe", () => {
  const make = vi.fn(() => ({ kept: true }));
  const first = new Excerpts();
  for (const _account of [1, 2]) first.of("text", ["toml"], make);
  const second = new Excerpts(throughJson(first.toSave()));
  expect(second.of("text", ["toml"], make)).toEqual({ kept: true });
  expect(make).toHaveBeenCalledTimes(1);
  second.of("text", ["toml", "plugins"], make);
  second.of("test", ["toml"], make);
  expect(make).toHaveBeenCalledTimes(3);
});

it("saves Codex's requirements without their server lists, and only once", async () => {
  const { sync } = syncedDevice(allowing("on-request"));
  const written = [{ allowed_approval_policies: ["on-request"] }];
  expect(await sync()).toEqual({ approval: "partial", invalid: 0, written });
  expect(await sync()).toEqual({ approval: "partial", invalid: 0 });
});

it("notices an edit that keeps the file's size, and forgets the earlier text", async () => {
  const { device, sync } = syncedDevice(allowing("NEVER"));
  expect((await sync()).approval).toBe("partial");
  device.write({ [REQUIREMENTS]: allowing("never") });
  const written = [{ allowed_approval_policies: ["never"] }];
  expect(await sync()).toEqual({ approval: "open", invalid: 0, written });
});

it("notices at every scan that the server lists are damaged", async () => {
  const { device, sync } = syncedDevice(allowing("on-request"));
  await sync();
  device.write({ [REQUIREMENTS]: `${allowing("on-request")}[mcp_servers.` });
  expect(await sync()).toEqual({ approval: "unknown", invalid: 1, written: [] });
  expect(await sync()).toEqual({ approval: "unknown", invalid: 1 });
});

it("notices that the file is gone", async () => {
  const { device, sync } = syncedDevice(allowing("on-request"));
  await sync();
  rmSync(device.path(REQUIREMENTS));
  expect(await sync()).toEqual({ approval: "open", invalid: 0, written: [] });
});

it.each(["2027-01-01", "9007199254740993", "[{ limit = inf }]"])(
  "does not save a file with %s, which JSON cannot hold",
  async (value) => {
    const { sync } = syncedDevice(`odd = ${value}\n${allowing("on-request")}`);
    expect(await sync()).toEqual({ approval: "partial", invalid: 0 });
  },
);
