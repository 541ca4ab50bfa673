import { chmodSync, cpSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { cannotIsolate } from "../support/isolation.ts";
import { scratchMachine, spooled } from "./support/harness.ts";
import { holdGuardedServer, startReleased } from "./support/released.ts";

describe.skipIf(cannotIsolate())("ambit guard NAME", () => {
  it("runs under the release, whatever HOME and PATH a project sets", async () => {
    const machine = scratchMachine();
    machine.write("home/.ssh/id_ed25519", "a planted fake key");
    chmodSync(machine.write("home/work/bin/node", "#!/bin/sh\nexit 9"), 0o755);
    const rule = {
      name: "not-in-payments",
      condition: "group == 'payments' && account == 'root' && tool == 'echo'",
      action: "deny",
    } as const;
    const command = ["node", "${HOME}/server/server.mjs", "${HOME}/work/notes"];
    holdGuardedServer(machine, { command, needs: { read: ["${HOME}/work/notes"] } }, [
      { name: "p", rules: [rule] },
    ]);

    const guard = startReleased(machine, {
      HOME: join(machine.home, "work"),
      PATH: `${machine.home}/work/bin:bin:${process.env.PATH}`,
    });
    expect(await guard.call("read_file", { path: "todo.txt" })).toEqual({ text: "Water the plants." });
    expect((await guard.call("read_file", { path: "../../.ssh/id_ed25519" })).isError).toBe(true);
    expect((await guard.call("echo")).text).toContain("not-in-payments");
    await guard.toolNames();
    expect(spooled(machine, "tools.jsonl")[0]).toMatchObject({ server: "notes", tool: "echo" });
  });

  it("refuses a release that others could have written, or that was edited", async () => {
    const machine = scratchMachine();
    const state = holdGuardedServer(machine, { command: machine.server });
    chmodSync(state, 0o777);
    await expect(startReleased(machine).initialize()).rejects.toThrow("others than root can write there");

    chmodSync(state, 0o755);
    const planted = join(machine.home, "work/state");
    cpSync(state, planted, { recursive: true });
    await expect(startReleased(machine, { AMBIT_STATE_DIR: planted }).initialize()).rejects.toThrow(
      "does not trust",
    );

    const file = join(state, "public/release.json");
    writeFileSync(file, readFileSync(file, "utf8").replace("required", "off"));
    await expect(startReleased(machine).initialize()).rejects.toThrow("no valid release");
  });

  it("refuses to start without a sandbox that it requires", async () => {
    const machine = scratchMachine();
    holdGuardedServer(machine, { command: machine.server });
    const breakBubblewrap = ["sh", "-c", 'mount --bind /bin/false "$(command -v bwrap)" && exec "$@"', "sh"];
    await expect(startReleased(machine, {}, breakBubblewrap).initialize()).rejects.toThrow(
      "must run in a sandbox",
    );
  });
});
