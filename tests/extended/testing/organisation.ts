import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { exits, launchOf, run, writeServers } from "../../device/testing/world.ts";
import { repositoryRoot } from "../../support/isolation.ts";
import type { Service } from "../../support/service.ts";

export const admin = { email: "admin@example.test", password: "a phrase for this fixture" };

/** `ambit` for a device whose state and home are under `folder`. Delivery stays `mdm`, so it writes no policy. */
export function ambitIn(folder: string, args: string[], env: Record<string, string> = {}) {
  return run([join(repositoryRoot, "node_modules/.bin/ambit"), ...args], {
    AMBIT_STATE_DIR: join(folder, "state"),
    ...env,
  });
}

export function syncIn(folder: string) {
  return ambitIn(folder, ["sync", "--home", join(folder, "home")]);
}

/** Gives a new service an admin, a device, rules, a rotated key, a webhook and two releases. */
export async function fillOrganisation(service: Service, folder: string) {
  await service.call("POST /setup", {
    ...admin,
    name: "Admin \"é\\', (x)",
    token: /setup#(\S+)/.exec(service.output())?.[1],
  });
  await service.call("PATCH /settings", { historyDays: 3650 });
  mkdirSync(join(folder, "home"), { recursive: true });
  writeServers(join(folder, "home"), {
    approved: launchOf("approved"),
    unpinned: ["npx", "-y", "notes-mcp"],
  });
  const { token } = await service.call("POST /enrollment-tokens", {});
  await exits(0, ambitIn(folder, ["enroll", "--server", service.url], { AMBIT_ENROLL_TOKEN: token }));
  await exits(0, syncIn(folder));
  await service.call("POST /rules", {
    action: "allow",
    serverCommand: launchOf("approved"),
    name: "approved",
    reason: "Reviewed\non two lines",
  });
  await service.call("POST /releases", {});
  await service.call("POST /signing-keys/rotate");
  await service.call("PATCH /groups/default", { mode: "allowlist" });
  await service.call("POST /releases", { confirm: true });
  await service.call("POST /webhooks", {
    name: "siem",
    url: "https://hooks.invalid/ambit",
    events: ["drift"],
  });
  await exits(0, syncIn(folder), /release=2/);
}
