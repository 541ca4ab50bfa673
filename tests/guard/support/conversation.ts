import { join } from "node:path";
import { exits, run, type World } from "../../device/testing/world.ts";
import { startStandInModel, type ToolCall } from "./stand-in-model.ts";

export const servers = ["database", "chat"];

export function scriptOf({ home }: World, name: string) {
  return join(home, "servers", name, "server.mjs");
}

export async function converse({ device }: World, calls: ToolCall[]) {
  const model = await startStandInModel(calls);
  const env = { ANTHROPIC_BASE_URL: model.url, ANTHROPIC_API_KEY: "none", AMBIT_STATE_DIR: device.state };
  await exits(
    0,
    run(["claude", "-p", "hi", "--allowedTools", ...servers.map((name) => `mcp__${name}`)], env),
  );
  model.stop();
  return model.seen;
}

export async function publish({ service, device }: World) {
  await service.call("POST /releases", { confirm: true });
  await exits(0, device.sync());
}
