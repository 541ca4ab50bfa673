import { execFileSync } from "node:child_process";
import {
  linkSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  symlinkSync,
  truncateSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { statePath } from "../state/directory.ts";
import { scratchState } from "../state/testing/scratch.ts";
import { accountOf, currentOwner } from "./file-owner.ts";
import { collectRequests } from "./request-spool.ts";

it("reads plain files only, and clears links and FIFOs without touching what they lead to", () => {
  const directory = scratchState();
  const spool = statePath(directory, "requests");
  const secret = statePath(directory, "private", "secret.json");
  writeFileSync(secret, '{"secret":1}');
  symlinkSync(secret, join(spool, "link.json"));
  linkSync(secret, join(spool, "hard.json"));
  execFileSync("mkfifo", [join(spool, "fifo.json")]);
  mkdirSync(join(spool, "folder.json"));
  writeFileSync(join(spool, "huge.json"), "");
  truncateSync(join(spool, "huge.json"), 2 ** 30);
  writeFileSync(join(spool, "plain.json"), '{"plain":1}');

  expect([...collectRequests(directory, 10)]).toMatchObject([{ owner: currentOwner(), value: { plain: 1 } }]);
  expect(readdirSync(spool).sort()).toEqual(["folder.json", "plain.json"]);
  expect(readFileSync(secret, "utf8")).toBe('{"secret":1}');
});

it("leaves one owner's excess for later syncs", () => {
  const directory = scratchState();
  for (const name of "abcde") writeFileSync(statePath(directory, "requests", `${name}.json`), "{}");
  for (const request of collectRequests(directory, 2)) request.remove();
  expect(readdirSync(statePath(directory, "requests"))).toHaveLength(3);
});

it("names an owner as reports do, and by number when no account has that id", () => {
  const accounts = [{ name: "dev-1", home: "/home/dev-1", uid: 1001 }];
  expect(["1001", "77777"].map((owner) => accountOf(owner, accounts))).toEqual(["dev-1", "uid-77777"]);
});
