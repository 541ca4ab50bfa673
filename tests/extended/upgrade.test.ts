import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { PGlite } from "@electric-sql/pglite";
import { expect, onTestFinished, test } from "vitest";
import { findPostgres, startPostgres } from "../../scripts/postgres.mjs";
import { exits } from "../device/testing/world.ts";
import { cannotIsolate, createMachine } from "../support/isolation.ts";
import { runServerCommand, startService } from "../support/service.ts";
import { sendAsDevice } from "../support/simulated-device.ts";
import { expectToLast } from "./testing/lasting-answers.ts";
import { ambitIn, type FixtureRecord, runScript, signIn, syncIn } from "./testing/organisation.ts";

/** Those that `testing/store-fixture.ts` wrote. */
const fixtures = ["0b95bd0"];
const forms = [
  "embedded database",
  "PostgreSQL database",
  "backup on PostgreSQL",
  "backup on the embedded database",
] as const;

/** However old a fixture is, its fleet was at work until the upgrade. */
const AS_OF_TODAY = `
  update devices set last_seen_at = now() where last_seen_at is not null;
  update tool_usage set last_used_on = current_date`;

function unpack(fixture: string) {
  const machine = createMachine();
  onTestFinished(() => machine.remove());
  execFileSync("tar", [
    "-xpf",
    join(import.meta.dirname, `fixtures/upgrade/${fixture}.tar.xz`),
    "--no-same-owner",
    "-C",
    machine.root,
  ]);
  return machine;
}

function psql(url: string, ...args: string[]) {
  execFileSync(join(findPostgres() ?? "", "psql"), ["-X", "-q", "-v", "ON_ERROR_STOP=1", ...args, url]);
}

/** Starts today's service on one form of what an unpacked fixture stores. */
async function upgrade(folder: string, form: (typeof forms)[number]) {
  const settings: Record<string, string> = {
    AMBIT_DATA_DIR: join(folder, form === "embedded database" ? "data" : "new-data"),
    AMBIT_SECRET_KEY: readFileSync(join(folder, "data/secret.key"), "utf8").trim(),
  };
  if (form.includes("PostgreSQL")) {
    const postgres = await startPostgres();
    onTestFinished(() => postgres.stop());
    settings.DATABASE_URL = postgres.url;
    if (form === "PostgreSQL database") psql(postgres.url, "-f", join(folder, "postgres.sql"));
  }
  if (form.startsWith("backup"))
    await exits(0, runServerCommand(["restore", join(folder, "ambit.backup")], settings));
  if (settings.DATABASE_URL) psql(settings.DATABASE_URL, "-c", AS_OF_TODAY);
  else {
    const embedded = await PGlite.create(`${settings.AMBIT_DATA_DIR}/database`);
    await embedded.exec(AS_OF_TODAY);
    await embedded.close();
  }
  const service = await startService(settings);
  onTestFinished(() => service.remove());
  return { service, call: await signIn(service) };
}

test.each(fixtures.flatMap((fixture) => forms.map((form) => [fixture, form] as const)))(
  "%s: its %s answers as it did, and its devices carry on",
  async (fixture, form) => {
    const { root } = unpack(fixture);
    const { answers, devices }: FixtureRecord = JSON.parse(readFileSync(join(root, "record.json"), "utf8"));
    const { service, call } = await upgrade(root, form);
    async function expectAnswers(paths: string[]) {
      for (const path of paths) expectToLast(path, answers[path], await call(`GET ${path}`));
    }
    await expectAnswers(Object.keys(answers));
    expect((await call("GET /groups")).items.filter((group: any) => group.automaticGuard)).toEqual([]);

    // The same reports again must find the migrated rows, and not make new ones.
    for (const { hostname, credential, isRevoked, upload } of devices.filter((device) => device.upload)) {
      const { hash } = upload;
      const checkIn = {
        capability: 1,
        version: "0.1.0",
        hostname,
        sequence: 2,
        nonce: "b",
        reportHash: hash,
        proofHash: hash,
      };
      const sent = [
        await sendAsDevice(service.url, credential, "POST /device/check-in", checkIn),
        await sendAsDevice(service.url, credential, "PUT /device/report", upload),
      ];
      expect(sent.map(({ status }) => status)).toEqual(isRevoked ? [401, 401] : [200, 200]);
    }
    await expectAnswers(
      Object.keys(answers).filter((path) => /^\/(servers|findings|skills|overview)/.test(path)),
    );
    expect(await call("GET /audit-events/verification")).toMatchObject({ intact: true });
  },
);

/** The servers of `testing/store-former-keys.ts`: each present key, and the one that it had. */
const formerKeys: Record<string, string> = {
  "url:https://server.smithery.ai/@acme/notes/mcp": "npm:@smithery/cli",
  "url:https://server.smithery.ai/@other/shell/mcp": "npm:@smithery/cli",
  "url:https://two.example.test/mcp": "pypi:mcp-proxy-for-aws",
  "git:github.com/acme/tools": "git:github.com/acme/tools",
  "git:github.com/acme/tools#src/db": "git:github.com/acme/tools",
  "git:github.com/acme/tools#src/search": "git:github.com/acme/tools",
  "git:github.com/acme/wiki": "git:github.com/Acme/Wiki",
  "git:github.com/acme/other": "git:github.com/Acme/Other",
  "script:${HOME}/src/own/index.js": "local:${HOME}/src/own/index.js",
};

test.each(["backup on the embedded database", "backup on PostgreSQL"] as const)(
  "where a server's key has changed, all that was stored about it follows (%s)",
  async (form) => {
    const { root } = unpack("former-keys");
    const released = JSON.parse(readFileSync(join(root, "record.json"), "utf8"));
    const { call } = await upgrade(root, form);
    async function listed(path: string, describe: (item: any) => string) {
      return (await call(`GET ${path}`)).items
        .map(describe)
        .sort((one: string, other: string) => (one < other ? -1 : 1));
    }

    const servers = (await call("GET /servers")).items;
    expect(servers).toHaveLength(Object.keys(formerKeys).length);
    for (const { id, key, firstSeenAt } of servers) {
      const former = released.servers.find((server: any) => server.key === formerKeys[key]);
      expect(firstSeenAt, key).toBe(former.firstSeenAt);
      const history = (await call(`GET /history?server=${encodeURIComponent(key)}`)).items;
      expect(history.filter(({ certain }: any) => certain)).toHaveLength(1);
      const describe = ({ code, subject, status, acceptance }: any) =>
        `${code} ${subject} ${status} ${acceptance?.at}`;
      const had = released.findings
        .filter(({ serverId }: any) => serverId === former.id)
        // No guard runs this part of the repository, so none of the tools are its own.
        .filter(({ code }: any) => code !== "tool-changed" || !key.endsWith("search"));
      expect(await listed(`/findings?status=all&server=${id}`, describe), key).toEqual(
        had.map(describe).sort(),
      );
    }
    expect(
      await listed(
        "/findings?code=known-vulnerability&status=all",
        (item) => `${item.subject} ${item.status}`,
      ),
    ).toEqual(["CORP-1 accepted", "CORP-1 accepted", "CORP-2 open", "CORP-2 open"]);
    expect((await call("GET /findings?status=closed")).items).toEqual([]);

    const guarded = [
      "git:github.com/acme/tools",
      "git:github.com/acme/tools#src/db",
      "script:${HOME}/src/own/index.js",
    ];
    expect(await listed("/rules", ({ serverKey }) => serverKey)).toEqual(
      [...guarded, "git:github.com/acme/wiki"].sort(),
    );
    expect(
      await listed("/guard/tools", ({ serverKey, tool, status }) => `${serverKey} ${tool} ${status}`),
    ).toEqual(
      guarded.flatMap((key) =>
        ["approved", "pending", "rejected"].map((status) => `${key} ${status} ${status}`),
      ),
    );
    expect(
      (await listed("/capabilities", (row) => (row.needsConfirmed ? row.name : ""))).filter(Boolean),
    ).toEqual(["https://server.smithery.ai/@acme/notes/mcp", "https://server.smithery.ai/@other/shell/mcp"]);
    // This would need `confirm` if it let a rejected tool through.
    await call("POST /releases", {});
  },
);

test.skipIf(cannotIsolate()).each(fixtures)(
  "%s: its reporter installs today's releases, and today's reporter takes over its state",
  async (fixture) => {
    await runScript(unpack(fixture), "released-reporter.ts");
  },
  320_000,
);

test.skipIf(cannotIsolate()).each(["released", "current"])(
  "with the %s reporter, a reused number is not in force, and a move to a new group loses nothing",
  async (reporter) => {
    await runScript(unpack("0b95bd0"), "restore-and-move.ts", reporter);
  },
  320_000,
);

test.each(["embedded database", "backup on PostgreSQL"] as const)(
  "0.1.0: its %s and its reporter state open whole",
  async (form) => {
    const { root: folder } = unpack("0.1.0");
    const { service, call } = await upgrade(folder, form);
    expect((await call("GET /releases")).items).toHaveLength(2);
    expect((await call("GET /rules")).items).toMatchObject([
      { name: "approved", reason: "Reviewed\non two lines" },
    ]);
    expect(
      (await call("GET /groups/default/files/claude-code/managed-settings.json")).allowedMcpServers,
    ).toEqual([{ serverCommand: ["/bin/true", "approved"] }]);
    expect((await call("GET /servers?q=notes-mcp")).items).toMatchObject([{ people: 1 }]);
    expect((await call("GET /webhooks")).items).toMatchObject([{ name: "siem" }]);
    expect(await call("GET /audit-events/verification")).toMatchObject({ intact: true });
    // The port has changed. With no token, this can only keep the stored identity.
    await exits(0, ambitIn(folder, ["enroll", "--server", service.url]));
    await exits(0, syncIn(folder), /release=2/);
    expect((await call("GET /devices")).items).toHaveLength(1);
  },
);
