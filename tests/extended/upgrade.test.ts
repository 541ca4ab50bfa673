import { execFileSync } from "node:child_process";
import { mkdtempSync, readdirSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { startPostgres } from "../../scripts/postgres.mjs";
import { exits } from "../device/testing/world.ts";
import { runServerCommand, startService } from "../support/service.ts";
import { admin, ambitIn, syncIn } from "./testing/organisation.ts";

const fixtures = join(import.meta.dirname, "fixtures/upgrade");
const cases = readdirSync(fixtures).flatMap((file) => [
  [file, "data folder"],
  [file, "backup"],
]) as [string, string][];

test.each(cases)("%s: its %s and its reporter state open whole", async (file, form) => {
  const folder = mkdtempSync(join(tmpdir(), "ambit-upgrade-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  execFileSync("tar", ["-xpf", join(fixtures, file), "-C", folder]);
  const settings: Record<string, string> = { AMBIT_DATA_DIR: join(folder, "data") };
  if (form === "backup") {
    const postgres = await startPostgres();
    onTestFinished(() => postgres.stop());
    settings.DATABASE_URL = postgres.url;
    expect(await runServerCommand(["restore", join(folder, "ambit.backup")], settings)).toMatchObject({
      status: 0,
    });
  }
  const service = await startService(settings);
  onTestFinished(() => service.remove());

  const signedIn = await service.send("POST /session", admin);
  const headers = { cookie: signedIn.headers.getSetCookie()[0]?.split(";")[0] ?? "" };
  const read = async (path: string): Promise<any> =>
    (await fetch(`${service.url}/api/v1${path}`, { headers })).json();
  expect((await read("/releases")).items).toHaveLength(2);
  expect((await read("/rules")).items).toMatchObject([
    { name: "approved", reason: "Reviewed\non two lines" },
  ]);
  expect((await read("/groups/default/files/claude-code/managed-settings.json")).allowedMcpServers).toEqual([
    { serverCommand: ["/bin/true", "approved"] },
  ]);
  expect((await read("/servers?q=notes-mcp")).items).toMatchObject([{ people: 1 }]);
  expect((await read("/webhooks")).items).toMatchObject([{ name: "siem" }]);
  expect(await read("/audit-events/verification")).toMatchObject({ intact: true });
  // The port has changed. With no token, this can only keep the stored identity.
  await exits(0, ambitIn(folder, ["enroll", "--server", service.url]));
  await exits(0, syncIn(folder), /release=2/);
  expect((await read("/devices")).items).toHaveLength(1);
});
