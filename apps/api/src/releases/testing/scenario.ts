import { randomUUID } from "node:crypto";
import { createJudge } from "@ambit/policy/release";
import { isOlder, textDigest, type VerifiedRelease, verifyRelease } from "@ambit/policy/signing";
import type { AccountClient, ClientId, DeviceRelease, Finding, Installation, Platform } from "@ambit/schema";
import type { TestService } from "../../testing/test-service.ts";

export function npx(name: string) {
  return ["npx", "-y", `${name}@1.0.0`];
}

export function installed(name: string, fields: Partial<Installation> = {}): Installation {
  const launch = fields.url
    ? { transport: "http" as const }
    : { transport: "stdio" as const, command: npx(name) };
  const place = {
    client: "claude-code",
    scope: "user",
    path: "${HOME}/.claude.json",
    state: "active",
  } as const;
  return { name, ...place, envNames: [], headerNames: [], ...launch, ...fields };
}

export function has(
  name: string,
  line: string,
  client: ClientId = "claude-code",
  more: Partial<Installation> = {},
) {
  return installed(name, { command: line.split(" "), client, path: `/${client}.json`, ...more });
}

/** Whether each server would load under the files that the device is sent. */
export async function loadsOn(
  device: { sync(): Promise<DeviceRelease | undefined> },
  servers: Installation[],
) {
  const { files = [], rules = [] } = (await device.sync()) ?? {};
  return servers
    .map(createJudge(files, rules, "linux"))
    .map(({ verdict, enforced }) => verdict === "allowed" || !enforced);
}

export const fakeToken = ["ghp", "_", "a1B2c3D4e5F6g7H8i9J0", "k1L2m3N4o5P6q7R8"].join("");

/** A group of its own, with rules for it alone, so that tests can share one service. */
export async function newGroup(service: TestService, settings: object = {}) {
  const { admin } = service;
  const name = `group-${randomUUID().slice(0, 8)}`;
  await admin.post("/groups", { name, ...settings });

  function addRule(action: string, server: string, fields: object) {
    return admin.post("/rules", {
      action,
      serverCommand: npx(server),
      name: server,
      reason: "Reviewed",
      groups: [name],
      ...fields,
    });
  }

  async function enrol(
    servers: Installation[] = [],
    options: { account?: string; platform?: Platform; findings?: Finding[]; clients?: AccountClient[] } = {},
  ) {
    const { account = "dev-1", platform = "linux", findings = [], clients = [] } = options;
    const { token } = await admin.post("/enrollment-tokens", { group: name });
    const hostname = `host-${randomUUID().slice(0, 8)}`;
    const { deviceId, credential, publicKey } = await service
      .as(undefined)
      .post("/device/enroll", { token, hostname, platform });
    const device = service.as(credential);
    function upload(servers: Installation[]) {
      const accounts = [
        { name: account, partial: false, sources: [], clients, servers, skills: [], hooks: [], findings },
      ];
      const report = { format: 1, platform, accounts };
      return device.put("/device/report", { hash: textDigest(JSON.stringify(report)), report });
    }
    await upload(servers);
    let sequence = 0;
    let held: VerifiedRelease | undefined;
    let heldTag: string | null = null;
    const enrolled = {
      ...device,
      id: deviceId as string,
      hostname,
      credential: credential as string,
      upload,
      checkIn: (capability = 1) =>
        device.post("/device/check-in", {
          capability,
          version: "0.1.0",
          hostname,
          sequence: ++sequence,
          nonce: "nonce",
          reportHash: textDigest(""),
          proofHash: textDigest(""),
        }),
      prove: (proof: object) =>
        device.put("/device/proof", {
          hash: textDigest(JSON.stringify(proof)),
          proof: { hasGuard: true, ...proof },
        }),
      /** Verified with the key that was pinned at enrolment. */
      async fetchRelease() {
        const verified = verifyRelease(await device.get("/device/release"), publicKey);
        if ("error" in verified) throw new Error(verified.error);
        return verified;
      },
      /** As the reporter does: fetches when the tag changes, and refuses a release that is older than its own. */
      async sync() {
        const { releaseTag } = await enrolled.checkIn();
        if (releaseTag !== null && releaseTag !== heldTag) {
          const offered = await enrolled.fetchRelease();
          if (held && isOlder(offered.statement, held.statement)) throw new Error("The release was refused");
          [held, heldTag] = [offered, releaseTag];
        }
        return held?.release;
      },
    };
    return enrolled;
  }

  const settingsFile = `/groups/${name}/files/claude-code/managed-settings.json`;
  return {
    name,
    enrol,
    allow: (server: string, fields: object = {}) => addRule("allow", server, fields),
    deny: (server: string, fields: object = {}) => addRule("deny", server, fields),
    change: (change: object) => admin.patch(`/groups/${name}`, change),
    preview: () => admin.post("/releases/preview", { change: { kind: "publish", groups: [name] } }),
    publish: () => admin.post("/releases", { groups: [name], confirm: true }),
    settingsText: async () => (await admin.send("GET", settingsFile)).text,
    /** The packages that the released managed settings list. */
    async released() {
      const settings = await admin.get(settingsFile);
      const packagesOf = (list?: any[]) =>
        list?.map((entry) => entry.serverCommand.at(-1).replace("@1.0.0", "")).sort();
      return {
        allowed: packagesOf(settings.allowedMcpServers),
        denied: packagesOf(settings.deniedMcpServers),
      };
    },
  };
}

/** The status and code of a refusal. */
export async function refusal(answer: Promise<{ status: number; body: any }>) {
  const { status, body } = await answer;
  return `${status} ${body?.error?.code}`;
}
