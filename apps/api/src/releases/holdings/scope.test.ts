import { compilePolicy, createJudge, EMPTY_POLICY } from "@ambit/policy/release";
import { checkRule } from "@ambit/policy/rules";
import { lookUpKeysOfLaunch } from "@ambit/policy/server-rules";
import { type ClientId, type Launch, modes, type Platform, platforms, type Rule } from "@ambit/schema";
import fc from "fast-check";
import { expect, test } from "vitest";
import { type ScopedPolicy } from "../stored/policies.ts";
import { installed, npx } from "../testing/scenario.ts";
import { lettersOf, scopeOf } from "./scope.ts";

const names = ["alpha", "Alpha", "alpha-2", "beta", "gamma"];
const commands = [
  npx("alpha"),
  ["npx", "alpha"],
  ["npx", "alpha", "${HOME}/a"],
  ["npx", "alpha", "${ROOT}"],
  npx("beta"),
  ["uvx", "gamma"],
  ["node", "${HOME}/server.js"],
  ["uvx", "delta", "${ROOT}"],
];
const urls = [
  "https://a.example.com/mcp",
  "https://A.example.com./mcp",
  "https://b.example.com/mcp",
  "https://other.test:8443/sse",
  "wss://other.test/mcp",
];
const patterns = [...urls, "https://*.example.com/*", "https://a.example.com/*", "*://other.test:*/*", "*"];
const launches: Launch[] = [
  ...[...commands, ["/usr/local/bin/ambit", "guard", "alpha"], ["npx", "-y", "${PACKAGE:-beta@1.0.0}"]].map(
    (command) => ({ command }),
  ),
  ...urls.map((url) => ({ url })),
];
const clients: ClientId[] = [
  "claude-code",
  "codex",
  "gemini-cli",
  "qwen-code",
  "copilot-cli",
  "vscode",
  "opencode",
  "claude-desktop",
  "zed",
];
const fleet = clients.flatMap((client) =>
  launches.flatMap((launch) =>
    names.map((name) => ({
      ...installed(name, { client, ...launch }),
      lookUpKeys: lookUpKeysOfLaunch(launch),
    })),
  ),
);

const anyRule = fc
  .tuple(
    fc.record({
      action: fc.constantFrom("allow", "allow", "deny"),
      name: fc.constantFrom(undefined, ...names),
      aliases: fc.subarray(names, { maxLength: 1 }),
      guard: fc.constantFrom(undefined, undefined, { sandbox: "off", results: "flag" }),
      provide: fc.constantFrom(undefined, undefined, false),
    }),
    fc.constantFrom(
      ...commands.map((serverCommand) => ({ serverCommand })),
      ...patterns.map((serverUrl) => ({ serverUrl })),
      ...["npm:alpha", "pypi:gamma", "url:https://a.example.com/mcp", "script:${HOME}/*"].map((server) => ({
        server,
      })),
    ),
  )
  .map(([fields, matcher]) => ({ ...fields, ...matcher, reason: "Reviewed" }) as Rule)
  .filter((rule) => checkRule(rule).problems.length === 0);

function judge(policy: ScopedPolicy, platform: Platform) {
  return createJudge(compilePolicy(policy, platform).files, policy.rules, platform);
}

test("an installation that the preview skips keeps its verdict", () => {
  let skipped = 0;
  const change = fc.tuple(
    fc.array(anyRule, { minLength: 3, maxLength: 7 }),
    fc.nat(7),
    fc.nat(7),
    fc.constantFrom(...modes),
    fc.constantFrom(...platforms),
    fc.constantFrom({}, {}, { disableDesktopLocalServers: true }),
  );
  fc.assert(
    fc.property(change, ([inputs, added, removed, mode, platform, hardening]) => {
      const rules = inputs.map((rule, index) => ({ ...rule, id: String(index) }));
      const before = { ...EMPTY_POLICY, mode, hardening, rules: rules.toSpliced(added, 1) };
      const after = { ...before, rules: rules.toSpliced(removed, 1) };
      const scope = scopeOf(before, after, platform);
      if (!scope) return;
      const untouched = fleet.filter(
        ({ name, lookUpKeys, command }) =>
          !scope.deniedCommands.some(
            (denied) => String(denied) === String(command) || /:-/.test(String(command)),
          ) &&
          !lookUpKeys.some((key) => scope.lookUpKeys.includes(key)) &&
          !scope.names.some((part) => lettersOf(name).includes(part)),
      );
      const [was, now] = [judge(before, platform), judge(after, platform)];
      skipped += untouched.length;
      const missed = untouched.find(
        (item) =>
          was(item).verdict !== now(item).verdict ||
          (now(item).verdict === "blocked" && was(item).enforced !== now(item).enforced),
      );
      expect(missed).toBeUndefined();
    }),
    { seed: 7, numRuns: 300 },
  );
  expect(skipped).toBeGreaterThan(10_000);
});
