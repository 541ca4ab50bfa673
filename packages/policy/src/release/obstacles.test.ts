import { type ClientId, type Delivery, type Platform, platforms, type RuleInput } from "@ambit/schema";
import fc from "fast-check";
import { expect, test } from "vitest";
import { createGroupJudge, type ServerInUse, spellOut } from "./index.ts";
import { groupPolicy } from "./testing/policies.ts";

const SERVERS = ["npm:notes", "script:${HOME}/*", "local:${HOME}/bin/notes"];

function judges(server: ServerInUse, delivery: Delivery, platform: Platform, extra: Partial<RuleInput> = {}) {
  const rules = SERVERS.map((key): RuleInput => ({ action: "allow", server: key, reason: "Fine", ...extra }));
  const policy = groupPolicy(rules, { delivery });
  const spellings = delivery === "mdm" ? { [platform]: spellOut(policy, platform, [server]) } : undefined;
  return {
    now: createGroupJudge(policy, platform)(server),
    afterRelease: createGroupJudge({ ...policy, spellings }, platform)(server),
  };
}

test.each<[ClientId, string, Delivery, Partial<RuleInput>, RegExp]>([
  ["claude-code", "npx notes@1.0.0 ${HOME}/a", "mdm", {}, /^Ask for a new release\.$/],
  ["gemini-cli", "npx notes@1.0.0 --fast", "mdm", {}, /^Ask for a new release\.$/],
  ["gemini-cli", "npx notes@1.0.0 ${HOME}/a", "mdm", {}, /^Ask for reporter delivery/],
  ["gemini-cli", "npx notes@1.0.0 --fast", "mdm", { provide: false }, /^Ask for reporter delivery/],
  ["gemini-cli", "npx notes@1.0.0 ${HOME}/a", "reporter", { tools: { deny: ["erase"] } }, /another client/],
  ["codex", "${HOME}/bin/notes", "mdm", {}, /^Ask for reporter delivery/],
  ["vscode", "npx notes@1.0.0 ${HOME}/a", "mdm", {}, /^Pass the value in env/],
  ["claude-code", "npx notes@1.0.0 --db-user ana", "mdm", {}, /^Move the user name/],
])(
  "whoever has %s start `%s` under %s delivery and %j is told what helps",
  (client, line, delivery, extra, fix) => {
    const { now } = judges({ client, name: "mine", command: line.split(" ") }, delivery, "linux", extra);
    expect(now).toMatchObject({ verdict: "blocked", fix: expect.stringMatching(fix) });
  },
);

test("a new release, or reporter delivery, is advised only where it lets the launch load", () => {
  const anyServer = fc.record({
    client: fc.constantFrom<ClientId>(
      "claude-code",
      "codex",
      "gemini-cli",
      "qwen-code",
      "copilot-cli",
      "vscode",
    ),
    name: fc.constantFrom("notes", "mine"),
    command: fc
      .tuple(
        fc.constantFrom("npx notes@1.0.0", "node ${HOME}/server.js", "${HOME}/bin/notes"),
        fc.subarray(["--fast", "${HOME}/a", "/srv/a", "${TEAM}", "--db-user ana"]),
      )
      .map((parts) => parts.flat().join(" ").split(" ")),
  });
  const anyExtra = fc.constantFrom<Partial<RuleInput>>(
    {},
    { provide: false },
    { tools: { deny: ["erase"] } },
  );
  fc.assert(
    fc.property(anyServer, anyExtra, fc.constantFrom(...platforms), (server, extra, platform) => {
      const { now, afterRelease } = judges(server, "mdm", platform, extra);
      expect(now.fix === undefined).toBe(now.verdict === "allowed");
      if (now.fix?.startsWith("Ask for a new release.")) expect(afterRelease.verdict).toBe("allowed");
      else if (now.verdict === "blocked")
        expect(afterRelease).toMatchObject({ verdict: "blocked", fix: now.fix });
      if (afterRelease.fix?.includes("reporter delivery"))
        expect(judges(server, "reporter", platform, extra).now.verdict).toBe("allowed");
    }),
    { seed: 1, numRuns: 500 },
  );
});
