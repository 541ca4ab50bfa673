import { type ClientId, modes, platforms, type RuleInput } from "@ambit/schema";
import fc from "fast-check";
import { expect, test } from "vitest";
import { compilePolicy, createGroupJudge } from "./index.ts";
import { groupPolicy } from "./testing/policies.ts";

const folders = [
  "${HOME}/a",
  "${HOME}/b/c",
  "${HOME}/bin/uvx",
  "${USERPROFILE}/a",
  "${HOME}/${TEAM}",
  "/srv/a",
];
const starts = ["npx notes@1.2.0", "npx notes@1.3.0", "npx notes", "node", "uvx diary==1.0.0 --root"];
const anyCommand = fc
  .tuple(fc.constantFrom(...starts), fc.constantFrom(...folders))
  .map(([start, folder]) => [...start.split(" "), folder]);
const anyName = fc.constantFrom("notes", "mine");
const anyServer = fc.record({
  client: fc.constantFrom<ClientId>("claude-code", "codex", "gemini-cli", "vscode"),
  name: anyName,
  command: anyCommand,
});
const anyRule = fc
  .tuple(
    fc.record({ action: fc.constantFrom("allow", "allow", "deny"), name: anyName }),
    fc.oneof(
      anyCommand.map((serverCommand) => ({ serverCommand })),
      fc.constantFrom(
        { serverCommand: ["npx", "notes@1.2.0", "${ANY}/a"] },
        { server: "npm:notes", versions: "1.2.0" },
        { server: "npm:notes", arguments: { forbidden: ["*/a"] } },
        { server: "npm:notes", tools: { deny: ["erase"] } },
        { server: "npm:notes", provide: { command: ["npx", "notes@1.2.0", "${HOME}/a"] } },
        { server: "pypi:diary" },
        { server: "script:${HOME}/*" },
      ),
    ),
  )
  .map(([fields, matcher]) => ({ ...fields, ...matcher, reason: "Reviewed" }) as RuleInput);

test("a launch's verdict on a device does not depend on which launches were judged before it", () => {
  const servers = fc.sample(anyServer, { seed: 3, numRuns: 120 });
  const anyPolicy = fc.tuple(
    fc.array(anyRule, { minLength: 1, maxLength: 4 }),
    fc.constantFrom(...modes),
    fc.constantFrom(...platforms),
  );
  fc.assert(
    fc.property(anyPolicy, ([rules, mode, platform]) => {
      const policy = groupPolicy(rules, { mode, delivery: "reporter" });
      const { files } = compilePolicy(policy, platform);
      const judge = createGroupJudge(policy, platform, files);
      expect(servers.map((server) => judge(server))).toEqual(
        servers.map((server) => createGroupJudge(policy, platform, files)(server)),
      );
    }),
    { seed: 1, numRuns: 100 },
  );
});
