// Random histories of one group under `mdm` delivery. The model knows only the rules and the files that devices get.
import { randomUUID } from "node:crypto";
import { createRuleFinder } from "@ambit/policy/release";
import type { DeviceRelease, Installation } from "@ambit/schema";
import { eq } from "drizzle-orm";
import fc from "fast-check";
import { afterAll, afterEach, expect, test, vi } from "vitest";
import { accounts } from "../../fleet/inventory/tables.ts";
import { fromNow, MINUTE_MS } from "../../platform/time.ts";
import { startTestService } from "../../testing/test-service.ts";
import { has, loadsOn, newGroup } from "../testing/scenario.ts";

const service = await startTestService();
const { admin } = service;
afterAll(() => service.close());
afterEach(() => vi.useRealTimers());

/** The repeated ones come up more often. */
const kinds = `upload, upload, upload, allow, allow, deny, delete, expire, expire,
  publish, publish, publish, approve, emergency-deny, rollback`.split(/,\s+/);

function oneOf<Item>(...items: Item[]) {
  return fc.noBias(fc.constantFrom(...items));
}

const packages = oneOf("alpha", "beta");
const installations = fc
  .tuple(
    oneOf("one", "two"),
    packages,
    oneOf("npx -y %@1.0.0", "npx -y %@1.1.0", "bunx %@1.0.0 --own", "npx %@1.1.0 --user dev-1"),
    oneOf(...(["claude-code", "codex", "gemini-cli", "opencode"] as const)),
  )
  .map(([name, server, line, client]) => has(name, line.replace("%", server), client));
const configs = fc.uniqueArray(installations, {
  minLength: 3,
  maxLength: 5,
  selector: ({ client, name }) => client + name,
});
const steps = fc.record({
  kind: oneOf(...kinds),
  server: packages,
  versions: oneOf("1.0.0", "1.1.0", "^1.0.0", ">=1.0.0"),
  expires: fc.boolean(),
  choice: fc.noBias(fc.nat(59)),
  config: configs,
});
type Step = typeof steps extends fc.Arbitrary<infer Value> ? Value : never;
type Group = Awaited<ReturnType<typeof newGroup>>;
type Device = Awaited<ReturnType<Group["enrol"]>>;

/** How many launches were held to their verdict. */
let checked = { allowed: 0, denied: 0 };

function pick<Item>(items: Item[], index: number) {
  return items[index % items.length] as Item;
}

function decisionOn(server: Installation, release: DeviceRelease | undefined) {
  return createRuleFinder(release?.rules ?? [], "linux")(server)?.kind;
}

function openCodeEntry({ client, name }: Installation, release: DeviceRelease | undefined) {
  const file = release?.files.find((each) => each.client === client);
  return client === "opencode" ? JSON.parse(file?.content ?? "{}").mcp?.[name] : undefined;
}

class World {
  readonly configs = new Map<Device, Installation[]>();
  readonly numbers: number[] = [];
  readonly group: Group;
  readonly isLarge: boolean;

  constructor(group: Group, isLarge: boolean) {
    this.group = group;
    this.isLarge = isLarge;
  }

  ruleFor({ server, versions, expires }: Step) {
    const expiresAt = expires ? fromNow(1.5 * MINUTE_MS) : undefined;
    return { server: `npm:${server}`, versions, expiresAt, reason: "Decided", groups: [this.group.name] };
  }

  async upload(device: Device, config: Installation[]) {
    this.configs.set(device, config);
    vi.setSystemTime(fromNow(1));
    // A reporter of version 0.1.0 takes OpenCode's deny for the entry's own state.
    const release = await device.sync();
    await device.upload(
      config.map((each) =>
        openCodeEntry(each, release)?.enabled === false && decisionOn(each, release) === "denied"
          ? { ...each, state: "disabled" }
          : each,
      ),
    );
  }

  /** Gives the rows of its preview, for the kinds of release that are asked to have one. */
  async act(step: Step, device: Device): Promise<any[]> {
    const { kind, choice } = step;
    const groups = [this.group.name];
    if (kind === "upload") await this.upload(device, step.config);
    else if (kind === "allow" || kind === "deny")
      await admin.send("POST", "/rules", { action: kind, ...this.ruleFor(step) });
    else if (kind === "delete") {
      const rule = pick<any>((await admin.get(`/rules?group=${this.group.name}`)).items, choice);
      if (rule) await admin.delete(`/rules/${rule.id}`);
    } else if (kind === "expire") {
      vi.setSystemTime(fromNow(MINUTE_MS));
      await service.runJob("rule-expiry");
    } else if (kind === "approve") {
      const [id, rule] = [randomUUID(), { action: "allow", ...this.ruleFor(step) }];
      const installation = has("wanted", `npx -y ${step.server}@${step.versions.slice(-5)}`);
      await device.send("POST", "/device/requests", { id, account: "dev-1", installation, reason: "Needed" });
      await admin.send("POST", `/requests/${id}/approve`, { rule, release: true });
    } else if (kind === "emergency-deny")
      await admin.send("POST", "/releases/emergency-deny", { rules: [this.ruleFor(step)], confirm: true });
    else {
      const change = { groups, to: kind === "rollback" ? pick(this.numbers, choice) : undefined };
      const preview = await admin.post("/releases/preview", { change: { kind, ...change } });
      if (!preview.changed) return [];
      const body = { ...change, fingerprint: preview.fingerprint, confirm: true };
      this.numbers.push(
        (await admin.post(kind === "publish" ? "/releases" : "/releases/rollback", body)).number,
      );
      return preview.impact.items;
    }
    return [];
  }

  async step(step: Step) {
    const device = pick([...this.configs.keys()], step.choice);
    const servers = [...this.configs.values()].flat();
    if (this.isLarge)
      await service.db
        .update(accounts)
        .set({ installationCount: 20_000 })
        .where(eq(accounts.countedIn, this.group.name));
    const [before, loaded] = [await device.sync(), await loadsOn(device, servers)];
    const rows = await this.act(step, device);
    const [after, loads] = [await device.sync(), await loadsOn(device, servers)];
    if (before === after) return;
    for (const [index, server] of servers.entries()) {
      const decision = loaded[index] ? "allowed" : "denied";
      if (decisionOn(server, before) !== decision || decisionOn(server, after) !== decision) continue;
      // OpenCode loads what is not listed, so an allow that comes or goes also decides the other launches of its name.
      const [was, now] = [before, after].map((release) => openCodeEntry(server, release)?.command?.join());
      if (!was !== !now && was !== server.command?.join()) continue;
      checked[decision]++;
      const isCounted = rows.some(
        ({ client, command }) => client === server.client && command.join() === server.command?.join(),
      );
      if (!isCounted) expect(loads[index], `${step.kind}: ${JSON.stringify(server)}`).toBe(loaded[index]);
    }
    for (const [each, config] of this.configs) await this.upload(each, config);
  }

  /** So that the next history starts from nothing. */
  async end() {
    for (const { id } of (await admin.get("/rules?limit=500")).items) await admin.delete(`/rules/${id}`);
    for (const { id } of this.configs.keys()) await admin.delete(`/devices/${id}`);
    await admin.delete(`/groups/${this.group.name}`);
  }
}

test.each([
  ["small", "monitor"],
  ["small", "allowlist"],
  ["large", "monitor"],
  ["large", "allowlist"],
])(
  "in a %s fleet in %s mode, no release stops an allowed launch or loads a denied one unless its preview says so",
  async (size, mode) => {
    vi.useFakeTimers({ toFake: ["Date"] });
    checked = { allowed: 0, denied: 0 };
    const histories = [
      fc.tuple(configs, configs, configs),
      fc.array(steps, { minLength: 25, maxLength: 25 }),
    ] as const;
    await fc.assert(
      fc.asyncProperty(...histories, async (fleet, history) => {
        const world = new World(await newGroup(service, { mode }), size === "large");
        try {
          for (const config of fleet) world.configs.set(await world.group.enrol(config), config);
          world.numbers.push((await world.group.publish()).number);
          for (const step of history) await world.step(step);
        } finally {
          await world.end();
        }
      }),
      { seed: 14, numRuns: Number(process.env.AMBIT_TEST_HISTORIES ?? 3), endOnFailure: true },
    );
    expect(Math.min(checked.allowed, checked.denied)).toBeGreaterThan(0);
  },
  300_000,
);
