import { expect, it } from "vitest";
import { createGroupJudge } from "../release/group-judge.ts";
import { groupPolicy } from "../release/testing/policies.ts";
import { commandAsMatched } from "./copilot-cli/plugin-launch.ts";

it.each([
  ["${HOME}/.copilot/installed-plugins/m/kit", "config/servers.json"],
  ["${HOME}/market/kit", ".mcp.json"],
  ["/opt/market/kit", ".github/plugin/plugin.json"],
])("finds the folder %s of a Copilot CLI plugin from its %s", (folder, file) => {
  const command = ["node", `${folder}/server.js`];
  expect(commandAsMatched({ name: "a", scope: "plugin", path: `${folder}/${file}`, command })).toEqual([
    "node",
    "${PLUGIN_ROOT}/server.js",
  ]);
});

it.each([
  ["--verbose", "allowed"],
  ["${CLAUDE_PROJECT_DIR}", "blocked"],
])(
  "says of a plugin's launch with %s, which the launch prefix would pin, that it is %s",
  (argument, verdict) => {
    const policy = groupPolicy(
      [{ action: "allow", server: "npm:good", versions: "1.0.0", reason: "reviewed" }],
      {
        mode: "allowlist",
        delivery: "reporter",
        automaticGuard: true,
      },
    );
    const command = ["npx", "-y", "good", argument];
    const judge = createGroupJudge(policy, "linux");
    expect(judge({ client: "claude-code", name: "plugin:kit:a", scope: "plugin", command }).verdict).toBe(
      verdict,
    );
  },
);
