// Runs under `isolated`, since the reporter installs the files. Prints how long an unchanged sync takes.
import { homedir } from "node:os";
import { dirname, join } from "node:path";
import { startService } from "../../tests/support/service.ts";
import { median } from "../figure.ts";
import { makeHome } from "./homes.ts";
import { milliseconds, timesBaseline } from "./timing.ts";

const RULES = 2000;
/** The kinds take turns, since the machine's speed drifts by more than the difference between them. */
const ROUNDS = 5;
const RUNS = 9;

const root = dirname(homedir());
const home = join(root, "developer");
const ambit = [process.execPath, process.argv[2] ?? ""];
const env = { AMBIT_STATE_DIR: join(root, "state") };

const matchers = {
  none: undefined,
  exact: (name: string) => ({ serverCommand: ["npx", "-y", `${name}@1.2.0`] }),
  server: (name: string) => ({ server: `npm:${name}`, versions: "^1.2.0" }),
};

const service = await startService({ AMBIT_DATA_DIR: join(root, "service") });
try {
  makeHome(home, 1);
  const { token } = await service.call("POST /enrollment-tokens", {});
  milliseconds([...ambit, "enroll", "--server", service.url], { ...env, AMBIT_ENROLL_TOKEN: token });
  await service.call("PATCH /groups/default", { mode: "allowlist", delivery: "reporter" });
  const times: Record<string, number[]> = {};
  for (const [kind, matcherFor] of Array.from({ length: ROUNDS }, () => Object.entries(matchers)).flat()) {
    const rules = Array.from({ length: matcherFor ? RULES : 0 }, (_, index) => ({
      action: index % 20 === 0 ? "deny" : "allow",
      reason: "Reviewed",
      ...matcherFor?.(`@corp/server-${index}`),
    }));
    await service.call("POST /policy-file/apply", {
      content: JSON.stringify({ version: 1, rules }),
      confirm: true,
    });
    const sync = [...ambit, "sync", "--home", home];
    milliseconds(sync, env);
    times[kind] = [...(times[kind] ?? []), timesBaseline(sync, RUNS, env)];
  }
  console.log(
    JSON.stringify(Object.fromEntries(Object.entries(times).map(([kind, all]) => [kind, median(all)]))),
  );
} finally {
  await service.remove();
}
