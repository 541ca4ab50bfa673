import type { Report } from "@ambit/schema";
import { describe, expect, it, onTestFinished } from "vitest";
import { cannotIsolate, createMachine } from "../support/isolation.ts";

const SET_UP = `set -e
mkdir project && cd project
claude mcp add -s user claude-user -- true a
claude mcp add claude-local -- true b
claude mcp add -s project -t http claude-project http://127.0.0.1:9/mcp
CLAUDE_CONFIG_DIR=~/.work claude mcp add -s user claude-moved -- true c
claude plugin marketplace add ~/market
claude plugin install one@market
claude plugin install two@market -s project
claude plugin install three@market
claude plugin disable three@market
codex mcp add codex-user --env A=b -- true d
codex plugin marketplace add ~/market
codex plugin add one@market
copilot mcp add copilot-user -- true e
copilot mcp disable copilot-user
copilot plugin marketplace add ~/market
copilot plugin install two@market
gemini mcp add -s user gemini-user true f
yes | gemini extensions install ~/extension --consent
gemini extensions disable extension
opencode mcp add opencode-user -- true g`;

describe.skipIf(cannotIsolate())("configs that the real clients write", () => {
  it("are all found", async () => {
    const machine = createMachine();
    onTestFinished(() => machine.remove());
    const names = ["one", "two", "three"];
    machine.write("home/market/.claude-plugin/marketplace.json", {
      name: "market",
      owner: { name: "dev-1" },
      plugins: names.map((name) => ({ name, source: `./${name}` })),
    });
    for (const name of names) {
      machine.write(`home/market/${name}/.claude-plugin/plugin.json`, { name, version: "1.0.0" });
      machine.write(`home/market/${name}/.mcp.json`, {
        mcpServers: { [name]: { command: "true", args: [name] } },
      });
    }
    machine.write("home/extension/gemini-extension.json", {
      name: "extension",
      version: "1.0.0",
      mcpServers: { "gemini-extension": { command: "true", args: ["${extensionPath}/h"] } },
    });
    machine.write("home/.zshrc", "alias work='CLAUDE_CONFIG_DIR=~/.work claude'");
    const setUp = await machine.run(["bash", "-c", SET_UP]);
    expect(setUp.status, setUp.stderr).toBe(0);

    const { stdout } = await machine.run(["ambit", "scan", "--home", machine.home, "--json"]);
    const [account] = (JSON.parse(stdout) as Report).accounts;
    const found = account?.servers
      // The marketplace's own folders are projects too.
      .filter(({ scope, path }) => scope !== "project" || !path.includes("market"))
      .map(({ client, name, scope, state, command, url }) =>
        [client, name, scope, state, url ?? command?.join(" ")].join(" "),
      );
    expect(found?.sort()).toEqual([
      "claude-code claude-local local active true b",
      "claude-code claude-moved user active true c",
      "claude-code claude-project project active http://127.0.0.1:9/mcp",
      "claude-code claude-user user active true a",
      "claude-code plugin:one:one plugin active true one",
      "claude-code plugin:two:two plugin active true two",
      "codex codex-user user active true d",
      "codex one plugin active true one",
      "copilot-cli copilot-user user disabled true e",
      "copilot-cli two plugin active true two",
      "gemini-cli gemini-extension extension disabled true ${HOME}/.gemini/extensions/extension/h",
      "gemini-cli gemini-user user active true f",
      "opencode opencode-user user active true g",
    ]);
  });
});
