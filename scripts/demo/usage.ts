import type { DemoDevice } from "./devices.ts";
import { happens } from "./homes.ts";

/** A server that people call and no file lists. */
const CONNECTOR = "claude_ai_Notes";

export async function uploadUsage({ number, account, call }: DemoDevice): Promise<void> {
  const configured = account.servers.filter(({ client }) => client === "claude-code").map(({ name }) => name);
  const usage = [...configured, CONNECTOR]
    .filter((server) => happens(server === CONNECTOR ? 0.2 : 0.85, number, server, "used"))
    .map((server, index) => ({
      account: account.name,
      server,
      tool: "search",
      calls: 1 + ((number * (index + 7)) % 90),
      lastUsedOn: new Date().toISOString().slice(0, 10),
    }));
  await call("PUT /device/usage", { usage });
}
