import { gunzipSync } from "node:zlib";
import { isOlder, settingsDigest } from "@ambit/policy/signing";
import { afterAll, describe, expect, test } from "vitest";
import { signingKeys } from "../../policy/signing/tables.ts";
import { startTestService } from "../../testing/test-service.ts";
import { installed, newGroup, refusal } from "../testing/scenario.ts";

const service = await startTestService();
const { admin } = service;
afterAll(() => service.close());

describe("a device's release", () => {
  test("is signed for that device, group and platform, with or without gzip", async () => {
    const group = await newGroup(service, { mode: "allowlist" });
    const device = await group.enrol([installed("alpha")], { platform: "windows" });
    expect(await refusal(device.send("GET", "/device/release"))).toBe("404 no-release");
    await group.allow("alpha", { reason: "Geprüft ✓" });
    const { number } = await group.publish();

    const { release, statement } = await device.fetchRelease();
    expect(statement).toMatchObject({ deviceId: device.id, group: group.name, number });
    expect(release).toMatchObject({ platform: "windows", rules: [{ reason: "Geprüft ✓" }] });
    const download = await admin.send(
      "GET",
      `/groups/${group.name}/files/codex/requirements.toml?platform=windows`,
    );
    expect(release.files.find(({ client }) => client === "codex")?.content).toBe(download.text);
    expect((await admin.send("GET", `/groups/${group.name}/files/windsurf/allowlist.json`)).status).toBe(200);
    expect(release.files.map(({ client }) => client)).not.toContain("windsurf");

    const compressed = await service.app.inject({
      url: "/api/v1/device/release",
      headers: { authorization: `Bearer ${device.credential}`, "accept-encoding": "gzip" },
    });
    expect(JSON.parse(gunzipSync(compressed.rawPayload).toString())).toEqual(
      await device.get("/device/release"),
    );
  });

  test("names the settings of the group's earlier releases, which an MDM may still bring", async () => {
    const group = await newGroup(service, { mode: "allowlist", delivery: "mdm" });
    const device = await group.enrol();
    await group.publish();
    const first = await admin.send("GET", `/groups/${group.name}/files/claude-code/managed-settings.json`);
    await group.allow("later");
    await group.publish();
    const { release } = await device.fetchRelease();
    expect(release.earlier?.["claude-code"]).toContain(settingsDigest(JSON.parse(first.text)));
  });

  test("is newer after a move to a group with an earlier release", async () => {
    const [earlier, later] = [await newGroup(service), await newGroup(service)];
    const device = await later.enrol();
    await earlier.publish();
    await later.publish();
    const held = (await device.fetchRelease()).statement;
    await admin.patch(`/devices/${device.id}`, { group: earlier.name });
    const offered = (await device.fetchRelease()).statement;
    expect(offered.number).toBeLessThan(held.number);
    expect([isOlder(offered, held), isOlder(held, offered)]).toEqual([false, true]);
  });

  test("is fetched again after a rotation, and verifies from the key pinned at enrolment", async () => {
    const group = await newGroup(service);
    const device = await group.enrol();
    await group.publish();
    const { releaseTag } = await device.checkIn();
    await admin.post("/signing-keys/rotate");
    const newest = await admin.post("/signing-keys/rotate");

    expect((await device.checkIn()).releaseTag).not.toBe(releaseTag);
    expect((await device.fetchRelease()).publicKey).toBe(newest.publicKey);
    expect((await admin.get("/signing-keys")).items.map((key: any) => key.current)).toEqual([
      true,
      false,
      false,
    ]);
    const sealed = (await service.db.select().from(signingKeys)).flatMap((row) => row.sealedPrivateKey ?? []);
    expect(sealed).toHaveLength(1);
    expect(sealed[0]).not.toContain(service.context.secrets.decrypt(sealed[0] ?? ""));
  });
});
