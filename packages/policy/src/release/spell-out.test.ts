import {
  type ClientId,
  clientIds,
  type Delivery,
  type GroupPolicy,
  modes,
  type Platform,
  type RuleInput,
} from "@ambit/schema";
import { describe, expect, it } from "vitest";
import {
  compilePolicy,
  createApprovedLaunches,
  createGroupJudge,
  createReplacements,
  type ServerInUse,
  spellOut,
} from "./index.ts";
import { allow, DIGEST, deny, groupPolicy } from "./testing/policies.ts";

const notes: RuleInput = { action: "allow", server: "npm:notes", versions: "^1.0.0", reason: "reviewed" };
const squat: RuleInput = { action: "deny", server: "npm:gihtub-mcp", name: "github", reason: "typosquat" };

function has(client: ClientId, name: string, line: string, more: Partial<ServerInUse> = {}): ServerInUse {
  return {
    client,
    name,
    ...(line.startsWith("https://") ? { url: line } : { command: line.split(" ") }),
    ...more,
  };
}

function spelt(
  rules: RuleInput[],
  settings: Partial<GroupPolicy>,
  servers: ServerInUse[],
  platform: Platform = "linux",
) {
  const draft = groupPolicy(rules, settings);
  const policy = { ...draft, spellings: { [platform]: spellOut(draft, platform, servers) } };
  const { files, guard } = compilePolicy(policy, platform);
  const text = (client: ClientId) =>
    files.find((file) => file.client === client && file.path)?.content ?? "{}";
  const judge = createGroupJudge(draft.delivery === "mdm" ? policy : draft, platform);
  return { policy, guard, text, json: (client: ClientId) => JSON.parse(text(client)), judge };
}

describe("a group's launch", () => {
  function listedIn(line: string, ...clients: ClientId[]) {
    const { policy } = spelt(
      [notes],
      {},
      clients.map((client) => has(client, "notes", line)),
    );
    const { files, notes: remarks } = compilePolicy(policy, "linux");
    return {
      clients: files.filter(({ content }) => content.includes("diary")).map(({ client }) => client),
      isLeftOutOfCopilot: remarks.some(({ message }) => message.includes("no wildcard for commands")),
    };
  }

  it("is listed for every client that can take it, so that people can copy it", () => {
    expect(listedIn("npx notes@1.2.0 diary", "claude-code").clients).toEqual([
      "claude-code",
      "copilot-cli",
      "cursor",
      "windsurf",
    ]);
  });

  it("is listed only where somebody has it, if it has a variable such as their home", () => {
    const line = "npx notes@1.2.0 ${HOME}/diary";
    expect(listedIn(line, "claude-code")).toEqual({ clients: ["claude-code"], isLeftOutOfCopilot: false });
    expect(listedIn(line, "windsurf", "codex", "vscode")).toEqual({
      clients: ["codex", "windsurf"],
      isLeftOutOfCopilot: true,
    });
  });
});

describe("a launch that holds a login", () => {
  const lines = ["npx notes@1.2.0 postgresql://dev-1@db/payroll", "npx notes@1.2.0 --db-pass dev-1"];
  const remote: RuleInput = { ...notes, server: "url:https://a.example/mcp", versions: undefined };
  const servers = clientIds.flatMap((client) =>
    [...lines, "https://a.example/mcp?user=dev-1"].map((line, index) => has(client, `own-${index}`, line)),
  );
  const own = has("claude-code", "own-0", lines[0]!);

  it.each(modes)("is in none of a group's files in %s mode, whatever is decided and when", (mode) => {
    const allows = [notes, remote];
    const denies = allows.map((rule) => ({ ...rule, action: "deny" as const }));
    const [allowed, denied] = [allows, denies].map((rules) => spelt(rules, { mode }, servers).policy);
    const deniedLater = { ...allowed!, rules: groupPolicy([...allows, ...denies]).rules };
    for (const policy of [allowed!, denied!, deniedLater])
      expect(JSON.stringify(compilePolicy(policy, "linux"))).not.toContain("dev-1");
  });

  it("is denied by its name, and is not enforced where another server has that", () => {
    const rules = [{ ...notes, action: "deny" as const }];
    const isStopped = (...others: ServerInUse[]) =>
      spelt(rules, { mode: "monitor" }, [own, ...others]).judge(own).enforced;
    expect([isStopped(), isStopped(has("claude-code", own.name, "npx other"))]).toEqual([true, false]);
  });

  it("is lost under an allowlist, with advice that works", () => {
    for (const client of ["claude-code", "codex", "gemini-cli", "vscode"] as const) {
      const judged = (server: ServerInUse, delivery: Delivery) =>
        spelt([notes], { delivery }, [server]).judge(server);
      expect(judged({ ...own, client }, "mdm")).toMatchObject({
        verdict: "blocked",
        fix: expect.stringMatching(/user name and password to the entry's env.*reporter delivery/),
      });
      expect(judged({ ...own, client }, "reporter").verdict).toBe("allowed");
      expect(judged(has(client, own.name, "npx notes@1.2.0"), "mdm").verdict).toBe("allowed");
    }
  });

  it("is listed where an approver wrote it into the rule", () => {
    const { judge } = spelt([{ ...notes, provide: { command: own.command } }], {}, [own]);
    expect(judge(own).verdict).toBe("allowed");
  });

  it("keeps its rule's denied tools", () => {
    const { json } = spelt([{ ...notes, tools: { deny: ["erase"] } }], { mode: "monitor" }, [own]);
    expect(json("claude-code").permissions.deny).toContain("mcp__own-0__erase");
  });
});

describe("a client that goes by names", () => {
  const withKey = { provide: { env: { KEY: "${NOTES_KEY}" }, headers: {} } };
  const anyAddress = { server: "url:https://a.example/mcp", versions: undefined };
  const anyImage = { server: "image:mcp/notes", versions: undefined, unpinned: true };

  it("installs nothing under reporter delivery", () => {
    const { json } = spelt([notes], { delivery: "reporter" }, [
      has("gemini-cli", "mine", "npx notes@1.2.0 ${HOME}/a"),
    ]);
    expect(json("gemini-cli")).toEqual({ mcp: { allowed: ["mine"] } });
    expect(json("opencode").mcp).toEqual({});
  });

  it("loses a name that an uncovered launch on the device has too", () => {
    const servers = [has("gemini-cli", "mine", "npx notes@1.2.0"), has("gemini-cli", "Mine", "npx other")];
    const { json, judge } = spelt([notes], { delivery: "reporter" }, servers);
    expect(json("gemini-cli").mcp.allowed).not.toContain("mine");
    expect([judge(servers[0]!).verdict, judge(servers[0]!, servers).verdict]).toEqual(["allowed", "blocked"]);
  });

  it("is given under mdm delivery only what is in use there, and is nobody's own", () => {
    const { json } = spelt([notes], {}, [
      has("gemini-cli", "plain", "npx notes@1.2.0 --browser chromium"),
      has("claude-code", "elsewhere", "npx notes@1.3.0"),
      ...[
        "${HOME}/a",
        "postgresql://dev-1:${PASSWORD}@db",
        "--user dev-1",
        "dev-1@corp.example",
        "C:\\a",
      ].map((word, index) => has("gemini-cli", `own-${index}`, `npx notes@1.2.0 ${word}`)),
    ]);
    expect(Object.keys(json("gemini-cli").mcpServers)).toEqual(["plain"]);
  });

  it.each<[string, Partial<RuleInput>, boolean]>([
    ["npx notes@1.2.0 --host laptop.example", {}, false],
    ["npx notes@1.2.0 --db diary.sqlite", {}, false],
    ["npx notes@1.2.0 --key ${GITHUB_TOKEN}", {}, false],
    ["npx notes@1.2.0 --key=${NOTES_KEY} --fast", withKey, true],
    ["npx notes@1.2.0 --host laptop", withKey, false],
    ["npx notes@1.2.0 --host=laptop", withKey, false],
    ["npx notes@1.2.0 -hlaptop", withKey, false],
    ["npx notes@1.2.0 stdio --relay 127.0.0.1 --port=8080", withKey, true],
    ["npx notes@1.2.0 --zone UTC", { provide: { env: { LOG_LEVEL: "${LOG_LEVEL}" }, headers: {} } }, true],
    ["docker run -i -e KEY --dns 203.0.113.9 mcp/notes:1", { ...withKey, ...anyImage }, false],
    ["npx mcp-remote@0.1.30 https://a.example/mcp?upstream=b.example", anyAddress, false],
    ["npx mcp-remote@0.1.30 https://a.example/mcp?tools=read", anyAddress, true],
    [
      "bunx notes@1.3.0 serve",
      { provide: { ...withKey.provide, command: ["npx", "notes@1.2.0", "serve"] } },
      true,
    ],
    ["docker run -i -e KEY mcp/notes:1", { ...withKey, ...anyImage }, true],
    ["docker run -i -e GITHUB_TOKEN mcp/notes:1", { ...withKey, ...anyImage }, false],
    ["docker run -i -e KEY -e API_HOST=laptop mcp/notes:1", { ...withKey, ...anyImage }, false],
  ])(
    "installs `%s` for everyone under %j only if no secret can go anywhere new: %s",
    (line, extra, expected) => {
      const server = has("gemini-cli", "mine", line);
      const { json, judge } = spelt([{ ...notes, ...extra }], {}, [server]);
      expect(judge(server).reason).toMatch(expected ? "is provided" : /rule covers it|in its place/);
      expect(
        JSON.stringify(json("gemini-cli").mcpServers ?? {}).includes(
          JSON.stringify(server.command?.slice(1)),
        ),
      ).toBe(expected);
    },
  );

  it.each(["mdm", "reporter"] as const)(
    "keeps the real server when its typosquat is denied, under %s delivery",
    (delivery) => {
      const real = has("gemini-cli", "github", "npx github-mcp");
      const { json, judge } = spelt([squat], { mode: "monitor", delivery }, [
        real,
        has("gemini-cli", "github", "npx gihtub-mcp"),
        has("gemini-cli", "hub", "npx gihtub-mcp"),
      ]);
      expect(json("gemini-cli").mcp.excluded).toEqual(["hub"]);
      expect(judge(real).verdict).toBe("allowed");
    },
  );

  it("keeps a name when a launch that once had it is denied later", () => {
    const [old, current] = ["1.2.0", "1.3.0"].map((version) =>
      has("gemini-cli", "memo", `npx notes@${version}`),
    );
    const { policy } = spelt([notes], { mode: "monitor" }, [old!, current!]);
    const rules = [...policy.rules, { ...notes, id: "later", action: "deny" as const, versions: "1.2.0" }];
    expect(createGroupJudge({ ...policy, rules }, "linux")(current!).verdict).toBe("allowed");
  });
});

it("keeps of the allowed launches in monitor mode only what denies need: their names", () => {
  const { policy, json } = spelt(
    [notes, squat, deny(["npx", "memo"], { name: "memo" })],
    { mode: "monitor" },
    [
      ...["a", "b"].map((folder) => has("gemini-cli", "memo", `npx notes@1.2.0 ${folder}`)),
      ...["c", "d"].map((name) => has("claude-code", name, "npx notes@1.2.0")),
      ...["e", "f"].map((folder) => has("claude-code", "hub", `npx gihtub-mcp ${folder}`)),
    ],
  );
  expect(policy.spellings.linux?.map(({ name }) => name)).toEqual(["memo", "c", "d", "hub", "hub"]);
  expect(json("gemini-cli").mcp).toBeUndefined();
});

it("gives Codex each name in use, and a contested one to the commonest launch", () => {
  const servers = [
    has("codex", "notes", "npx -y notes@1.2.0 --headless"),
    has("codex", "notes", "npx -y notes@1.3.0 --headless"),
    has("codex", "memo", "npx notes@1.2.0"),
    has("codex", "notes", "bunx notes@1.2.0"),
  ];
  const { judge } = spelt([notes], {}, servers);
  expect(servers.map((server) => judge(server).verdict)).toEqual([
    "allowed",
    "allowed",
    "allowed",
    "blocked",
  ]);
});

it("lists a device's real paths, which clients that expand nothing can match", () => {
  const rule: RuleInput = { action: "allow", server: "script:${HOME}/code/*", reason: "own code" };
  const server = has("vscode", "mine", "node ${workspaceFolder}/a.js", {
    project: "${USERPROFILE}\\code\\a",
    home: "C:\\Users\\dev-1",
  });
  const { json, judge } = spelt([rule], { delivery: "reporter" }, [server], "windows");
  expect(json("copilot-cli").allowedMcpServers).toEqual([
    { serverCommand: ["node", "C:\\Users\\dev-1\\code\\a/a.js"] },
  ]);
  expect(judge(server).verdict).toBe("allowed");
});

it("takes an address with no path for that address alone", () => {
  const { judge } = spelt([{ ...notes, server: "url:https://a.example", versions: undefined }], {}, []);
  const verdicts = ["https://a.example", "https://a.example/other"].map(
    (url) => judge(has("claude-code", "a", url)).verdict,
  );
  expect(verdicts).toEqual(["allowed", "blocked"]);
});

it("lets a deny outrank exact allows, and spellings that are older than it", () => {
  const server = has("codex", "mine", "npx notes@1.2.0 x");
  const { policy } = spelt([notes, allow(["bunx", "notes@1.2.0"])], {}, [server]);
  const rules = [
    ...policy.rules,
    { id: "later", action: "deny" as const, server: "npm:notes", versions: "1.2.0", reason: "flaw" },
  ];
  const judge = createGroupJudge({ ...policy, rules }, "linux");
  for (const each of [server, has("claude-code", "exact", "bunx notes@1.2.0")])
    expect(judge(each)).toMatchObject({ verdict: "blocked", enforced: true, ruleId: "later" });
});

it("starts a guarded server rule's version, with its digest, and lists no other program called ambit", () => {
  const rule: RuleInput = {
    ...notes,
    digests: { "1.2.0": DIGEST },
    guard: { sandbox: "required", results: "redact" },
  };
  const servers = [
    has("gemini-cli", "a", "/usr/local/bin/ambit guard notes"),
    has("gemini-cli", "b", "./ambit guard notes"),
  ];
  const { guard, json, judge } = spelt([rule], { delivery: "reporter" }, servers);
  expect(guard.servers).toMatchObject([
    { name: "notes", command: ["npx", "-y", "notes@1.2.0"], artifactDigest: DIGEST },
  ]);
  expect(json("gemini-cli").mcp.allowed).toEqual(["a"]);
  expect(judge(has("claude-code", "own", "npx -y notes@1.2.0")).reason).toMatch(/only through the guard/);
});

it("shows nobody another person's login or path", () => {
  const theirs = allow(["npx", "pg@1.0.0", "postgresql://dev-1:${PASSWORD}@db/a"]);
  const { rules } = groupPolicy([theirs, allow(["npx", "pg@1.0.0", "${HOME}/dev-1/a.db"])]);
  const setting = { rules, platform: "linux" as const };
  expect(createApprovedLaunches(setting)(rules[0]!)).toBeUndefined();
  expect(
    compilePolicy(groupPolicy([theirs], { mode: "exclusive" }), "linux").files.filter(({ content }) =>
      content.includes("mcpServers"),
    ),
  ).toEqual([]);
  const suggestedTo = (login: string) =>
    createReplacements(setting)(has("claude-code", "db", `npx pg postgresql://${login}:<redacted>@db/a`));
  expect([suggestedTo("dev-2").length, suggestedTo("dev-1").length]).toEqual([0, 1]);
});

it("suggests an exact rule with a mount only to whoever mounts the same", () => {
  const mounting = (home: string, tag: string) => `docker run -v /home/${home}/notes:/data notes:${tag}`;
  const suggest = createReplacements({
    rules: [allow(mounting("dev-1", "2.0").split(" "))],
    platform: "linux",
    reporterPath: "/usr/local/bin/ambit",
  });
  const suggestedTo = (home: string) => suggest(has("claude-code", "notes", mounting(home, "1.0"))).length;
  expect([suggestedTo("dev-2"), suggestedTo("dev-1")]).toEqual([0, 1]);
});
