// Runs under `isolated`: the main loop with installed programs. Prints the names that Claude Code then loads.
//   installed-loop.ts AMBIT_SERVER AMBIT            enrols with that program
//   installed-loop.ts AMBIT_SERVER DOWNLOADS_DIR    enrols by the service's own script, with no Node on PATH
import assert from "node:assert/strict";
import { mkdirSync, readdirSync, statSync, symlinkSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { claudeLoads, exits, launchOf, run, writeServers } from "../../device/testing/world.ts";
import { startService } from "../../support/service.ts";

const [serverProgram, reporter = ""] = process.argv.slice(2);
const home = homedir();
const isByScript = statSync(reporter).isDirectory();
const service = await startService(isByScript ? { AMBIT_DOWNLOADS_DIR: reporter } : {}, serverProgram);
const { token } = await service.call("POST /enrollment-tokens", {});
const env: Record<string, string> = { AMBIT_STATE_DIR: join(home, "state"), AMBIT_ENROLL_TOKEN: token };

async function enrolByScript() {
  env.PATH = join(home, "bin");
  mkdirSync(env.PATH);
  for (const name of readdirSync("/usr/bin").filter((file) => !/^(node|npm|npx|bun)/.test(file)))
    symlinkSync(`/usr/bin/${name}`, join(env.PATH, name));
  // An untrusted folder must not be able to put code into the executable.
  writeFileSync("bunfig.toml", 'preload = ["./preload.js"]');
  writeFileSync("preload.js", "process.exit(99)");
  writeFileSync(".env", "AMBIT_STATE_DIR=/dev/null");
  const script = await (await service.send("GET /reporter/scripts/ansible/linux")).text();
  assert.match(script, /^set --$/m, "Without this line, the script would install outside the scratch root");
  await exits(
    0,
    run(["sh", "-c", script.replace(/^set --$/m, `set -- --root "${home}/system"`)], env),
    /Installed in/,
  );
  return join(home, "system/usr/local/bin/ambit");
}

async function enrolDirectly() {
  await exits(0, run([reporter, "enroll", "--server", service.url], env));
  return reporter;
}

try {
  assert.match(await (await fetch(service.url)).text(), /<script type="module"/);
  assert.equal((await service.send("GET /reporter/downloads/ambit-reporter.tgz")).status, 200);
  writeServers(home, { approved: launchOf("approved"), other: launchOf("other") });
  const ambit = await (isByScript ? enrolByScript() : enrolDirectly());
  await exits(0, run([ambit, "sync", "--home", home], env));
  assert.equal((await service.call("GET /devices")).items.length, 1);
  await service.call("POST /rules", {
    action: "allow",
    serverCommand: launchOf("approved"),
    reason: "Reviewed",
  });
  await service.call("PATCH /groups/default", { mode: "allowlist", delivery: "reporter" });
  await service.call("POST /releases", { confirm: true });
  await exits(0, run([ambit, "sync", "--home", home], env));
  console.log(await claudeLoads());
} finally {
  await service.remove();
}
