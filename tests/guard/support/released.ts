import { join } from "node:path";
import { type CallPolicy, guardedServerSchema } from "@ambit/schema";
import { holdRelease } from "../../../apps/agent-reporter/src/state/index.ts";
import { signedRelease, testKey } from "../../../apps/agent-reporter/src/state/testing/scratch.ts";
import { isolatedScript, type Machine } from "../../support/isolation.ts";
import { ambit, startClient } from "./harness.ts";

/** Puts a release with one guarded server, `notes`, in the machine's state folder. */
export function holdGuardedServer(machine: Machine, fields: object, policies: CallPolicy[] = []) {
  const server = guardedServerSchema.parse({
    name: "notes",
    transport: "stdio",
    env: {},
    headers: {},
    needs: {},
    pins: [],
    ...fields,
  });
  const state = join(machine.root, "state");
  holdRelease(
    state,
    signedRelease({ group: "payments", guard: { servers: [server], policies } }),
    testKey.publicKey,
  );
  return state;
}

/** `ambit guard notes`, isolated so that the account's recorded home is the scratch one. `env` is a project's doing. */
export function startReleased(machine: Machine, env: Record<string, string> = {}, wrapper: string[] = []) {
  const assignments = Object.entries({ AMBIT_STATE_DIR: join(machine.root, "state"), ...env }).map((pair) =>
    pair.join("="),
  );
  return startClient(
    [isolatedScript, machine.root, ...assignments, ...wrapper, process.execPath, ambit, "guard", "notes"],
    { cwd: join(machine.home, "work"), env: {} },
  );
}
