import { randomUUID } from "node:crypto";
import {
  appendFileSync,
  chmodSync,
  existsSync,
  mkdirSync,
  readdirSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { dirname, join } from "node:path";
import { MAX_SPOOL_FILE_BYTES, Spool, spoolFolder } from "@ambit/guard/spool";
import { type ActivityUpload, activityUploadSchema, type GuardEvent } from "@ambit/schema";
import { expect, it } from "vitest";
import type { Account } from "../scan/accounts.ts";
import { scratchDirectory } from "../state/testing/scratch.ts";
import { uploadActivity } from "./activity.ts";

function event(fields: Partial<GuardEvent> = {}): GuardEvent {
  const identity = { account: "someone-else", session: "s", server: "db" };
  return {
    id: randomUUID(),
    at: new Date().toISOString(),
    ...identity,
    stage: "call",
    decision: "allow",
    argumentNames: [],
    latencyMs: 1,
    ...fields,
  };
}

async function collect(account: Account) {
  const uploads: ActivityUpload[] = [];
  await uploadActivity([account], async (upload) => {
    uploads.push(activityUploadSchema.parse(upload));
  });
  return {
    events: uploads.flatMap((upload) => upload.events),
    tools: uploads.flatMap((upload) => upload.tools),
    lost: uploads.flatMap((upload) => upload.losses).reduce((sum, { count }) => sum + count, 0),
  };
}

it("uploads each decision once, under the spool's account, and keeps them through a failure", async () => {
  const account = { name: "dev-1", home: scratchDirectory() };
  const spool = new Spool(account.home);
  const [first, second, third] = [event(), event(), event()];
  const tool = { server: "db", tool: "query", digest: `sha256:${"a".repeat(64)}`, definition: "{}" };
  spool.addEvents([first]);
  spool.addTool(tool);
  spool.addTool(tool);
  await expect(uploadActivity([account], () => Promise.reject(new Error("offline")))).rejects.toThrow(
    "offline",
  );
  spool.addEvents([second]);

  expect(await collect(account)).toEqual({
    events: [first, second].map((each) => ({ ...each, account: "dev-1" })),
    tools: [tool],
    lost: 0,
  });
  spool.addEvents([third]);
  expect((await collect(account)).events.map(({ id }) => id)).toEqual([third.id]);
  expect(readdirSync(spoolFolder(account.home))).toEqual([]);
});

it("stays within its bound, and counts what did not fit or was damaged", async () => {
  const account = { name: "dev-1", home: scratchDirectory() };
  const spools = [new Spool(account.home), new Spool(account.home)];
  const file = join(spoolFolder(account.home), "events.jsonl");
  appendFileSync(file, '\n{"id":"cut sho');
  const argumentNames = Array.from({ length: 500 }, () => "n".repeat(250));
  for (let count = 0; count < 80; count++)
    for (const spool of spools) spool.addEvents([event({ argumentNames })]);
  expect(statSync(file).size).toBeLessThanOrEqual(MAX_SPOOL_FILE_BYTES);

  const { events, lost } = await collect(account);
  expect(lost).toBeGreaterThan(1);
  expect(events.length + lost).toBe(161);
  expect((await collect(account)).lost).toBe(0);
});

it.skipIf(process.geteuid?.() !== 0)(
  "does not lend root's rights to a link in the spool's place",
  async () => {
    const [home, rootsOwn] = [scratchDirectory(), scratchDirectory()];
    writeFileSync(join(rootsOwn, "events.jsonl"), JSON.stringify(event()));
    mkdirSync(dirname(spoolFolder(home)), { recursive: true });
    symlinkSync(rootsOwn, spoolFolder(home));
    for (const folder of [home, rootsOwn]) chmodSync(folder, 0o755);
    expect((await collect({ name: "dev-1", home, uid: 4321, gid: 4321 })).events).toEqual([]);
    expect(existsSync(join(rootsOwn, "events.jsonl"))).toBe(true);
  },
);
