import { type ClientId, modes, platforms, type RuleInput } from "@ambit/schema";
import fc from "fast-check";
import { expect, test } from "vitest";
import { lookUpKeysOfLaunch } from "../server-rules/look-up-keys.ts";
import { createGroupJudge, familyOf, singledOutBy, spellOut } from "./index.ts";
import { groupPolicy } from "./testing/policies.ts";

function family(line: string, project?: string) {
  return familyOf({ command: line.split(" "), project });
}

test.each([
  ["npx -y notes@1.2.0 ${HOME}/a", "npx -y notes@1.2.0 ${HOME}/Документы/b.db"],
  ["uvx diary --root=${USERPROFILE}\\a", "uvx diary --root=${USERPROFILE}\\b\\c"],
  ["docker run -i -v ${HOME}/a:/data mcp/notes", "docker run -i -v ${HOME}/b:/data mcp/notes"],
])("%s and %s are one family", (one, other) => {
  expect(family(one)).toBeDefined();
  expect(family(one)).toBe(family(other));
});

test.each([
  ["npx -y notes@1.2.0 ${HOME}/a", "npx -y notes@1.3.0 ${HOME}/a"],
  ["npx -y notes ${HOME}/a", "npx -y notes ${HOME}/a ${HOME}/b"],
  ["npx -y notes ${HOME}/a mail", "npx -y notes ${HOME}/bin/npx mail"],
  ["npx -y notes -- ${HOME}/a", "npx -y notes -- ${HOME}/node_modules/mail/index.js"],
])("%s and %s are not", (one, other) => {
  expect(family(one)).not.toBe(family(other));
});

test("an own script, a project's launch and a launch with no own path have no family", () => {
  expect([
    family("node ${HOME}/code/server.js"),
    family("npx -y notes ${HOME}/a", "${HOME}/code"),
    family("npx -y notes ${HOME}"),
    family("npx -y notes ${HOME}/a ${MODE:-fast}"),
  ]).toEqual([undefined, undefined, undefined, undefined]);
});

const paths = ["a", "b/c", "token", "../a", "bin/uvx", "node_modules/diary/index.js", "a${NONE:-}"].map(
  (path) => `\${HOME}/${path}`,
);
paths.push("${USERPROFILE}/a", "${USERPROFILE}/d", "${TEAM}/c");
const starts = [
  "npx notes@1.2.0 ",
  "npx notes ",
  "npx notes@1.2.0 -- ",
  "uvx diary==1.0.0 --root=",
  "npx --userconfig=",
  "sh -c npx\tnotes@1.2.0\t",
  "node ",
];
const commands = starts.flatMap((start) =>
  paths.flatMap((path) =>
    ["", "=x", " notes"].map((end) =>
      (start + path + end).split(" ").map((word) => word.replaceAll("\t", " ")),
    ),
  ),
);
const anyRule = fc
  .tuple(
    fc.constantFrom("allow", "allow", "deny"),
    fc.oneof(
      fc.constantFrom(...commands).map((serverCommand) => ({ serverCommand })),
      fc.constantFrom(
        { server: "npm:notes", versions: "1.2.0" },
        { server: "npm:notes", unpinned: true },
        { server: "npm:notes", arguments: { forbidden: ["*/a"] } },
        { server: "npm:notes", arguments: { required: ["--"] } },
        { server: "npm:notes", arguments: { required: ["${HOME}/a"] } },
        { server: "pypi:diary", arguments: { required: ["--root=*/a"] } },
        { server: "npm:notes", guard: { sandbox: "off" } },
        { server: "npm:notes", provide: { command: ["npx", "notes@1.2.0", "${HOME}/a"] } },
        { serverCommand: ["npx", "notes@1.2.0", "$HOME/a"] },
        { serverCommand: ["npx", "notes@1.2.0", "{env:HOME}/b/c"] },
        { server: "npm:diary" },
        { server: "pypi:diary" },
        { server: "local:uvx" },
        { server: "script:${HOME}/b/*" },
      ),
    ),
  )
  .map(([action, matcher]) => ({ action, ...matcher, name: "notes", reason: "Reviewed" }) as RuleInput);

test("the launches of a family that a policy does not single out get the same judgement", () => {
  const members = commands.flatMap((command) => {
    const id = familyOf({ command });
    return id ? [{ id, command, keys: lookUpKeysOfLaunch({ command }) }] : [];
  });
  const anyCase = fc.record({
    rules: fc.array(anyRule, { minLength: 1, maxLength: 4 }),
    settings: fc.record({
      mode: fc.constantFrom(...modes),
      delivery: fc.constantFrom("mdm", "reporter"),
      automaticGuard: fc.boolean(),
    }),
    platform: fc.constantFrom(...platforms),
    client: fc.constantFrom<ClientId>(
      "claude-code",
      "codex",
      "codex",
      "gemini-cli",
      "opencode",
      "vscode",
      "cursor",
    ),
    listed: fc.subarray(commands, { maxLength: 30 }),
  });
  let compared = 0;
  fc.assert(
    fc.property(anyCase, ({ rules, settings, platform, client, listed }) => {
      const policy = groupPolicy(rules, settings);
      const inUse = listed.map((command) => ({ client, name: "mine", command }));
      if (policy.delivery === "mdm") policy.spellings = { [platform]: spellOut(policy, platform, inUse) };
      const apart = singledOutBy([policy]);
      const judge = createGroupJudge(policy, platform);
      const firsts = new Map<string, object>();
      for (const { id, command, keys } of members) {
        if (keys.some((key) => apart.lookUpKeys.includes(key))) continue;
        if (apart.commands.some((each) => String(each) === String(command))) continue;
        const judgement = judge({ client, name: "mine", command });
        if (firsts.has(id)) compared++;
        else firsts.set(id, judgement);
        expect([command, judgement]).toEqual([command, firsts.get(id)]);
      }
    }),
    { seed: 2, numRuns: 400 },
  );
  expect(compared).toBeGreaterThan(5000);
});
