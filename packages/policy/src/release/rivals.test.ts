import { type ClientId, modes, type RuleInput } from "@ambit/schema";
import fc from "fast-check";
import { expect, test } from "vitest";
import {
  compilePolicy,
  createGroupJudge,
  createJudge,
  inDeviceOrder,
  type ServerInUse,
  spellOut,
} from "./index.ts";
import { groupPolicy } from "./testing/policies.ts";

const lines = [
  "npx notes@1.2.0",
  "npx notes@1.2.0 --headless --isolated",
  "npx notes@1.3.0",
  "npx notes",
  "npx mail@1.0.0",
  "npx mail@1.0.0 --token <redacted>",
  "uvx diary==1.0.0",
  "node build/index.js",
];
const anyServer = fc
  .record({
    client: fc.constantFrom<ClientId>("claude-code", "codex", "codex", "gemini-cli", "opencode", "vscode"),
    name: fc.constantFrom("one", "one", "One", "two"),
    command: fc.constantFrom(...lines.map((line) => line.split(" "))),
    project: fc.constantFrom(undefined, "/code/a", "/code/b"),
  })
  .map((server): ServerInUse => ({ ...server, scope: server.project ? "project" : "user" }));
const anyRules = fc
  .subarray<Omit<RuleInput, "reason">>([
    { action: "allow", server: "npm:notes", versions: "1.2.0" },
    { action: "allow", server: "npm:mail" },
    { action: "allow", server: "script:/code/*" },
    { action: "allow", serverCommand: ["uvx", "diary==1.0.0"], name: "diary" },
    { action: "deny", server: "npm:mail" },
    { action: "deny", server: "script:/code/a/build/index.js" },
    { action: "deny", serverCommand: ["npx", "notes@1.3.0"] },
  ])
  .map((rules) => rules.map((rule) => ({ ...rule, reason: "Reviewed" })));

function loads({ verdict, enforced }: { verdict: string; enforced: boolean }) {
  return verdict === "allowed" || !enforced;
}

test("among a device's other servers, each one's verdict is that of the files that the device writes", () => {
  let decidedByRivals = 0;
  fc.assert(
    fc.property(
      anyRules,
      fc.constantFrom(...modes),
      fc.array(anyServer, { minLength: 2, maxLength: 9 }),
      (rules, mode, all) => {
        const policy = groupPolicy(rules, { mode, delivery: "reporter" });
        const spellings = { linux: spellOut(policy, "linux", inDeviceOrder(all)) };
        const byFiles = createJudge(
          compilePolicy({ ...policy, spellings }, "linux").files,
          policy.rules,
          "linux",
        );
        const judge = createGroupJudge(policy, "linux");
        const withRivals = all.map((server) => loads(judge(server, all.toReversed())));
        expect(withRivals).toEqual(all.map((server) => loads(byFiles(server))));
        if (all.some((server, index) => loads(judge(server)) !== withRivals[index])) decidedByRivals++;
      },
    ),
    { seed: Number(process.env.AMBIT_TEST_SEED ?? 1), numRuns: Number(process.env.AMBIT_TEST_ROUNDS ?? 600) },
  );
  expect(decidedByRivals).toBeGreaterThan(20);
});
