import { gzipSync } from "node:zlib";
import { textDigest } from "@ambit/policy/signing";
import { type CheckInAnswer, type Enrollment, REPORTER_CAPABILITY } from "@ambit/schema";
import { type Client, rateOf } from "./client.ts";
import { deviceAt, type FleetShape, reportAt } from "./synthetic-fleet.ts";

/** Below the service's limits, so that a rate is not one of waiting for `Retry-After`. */
export const AT_ONCE = 32;
export const SHADOWED_ONE_IN = 50;
const PROOF_HASH = textDigest("proof");

interface Identity {
  index: number;
  id: string;
  hostname: string;
  credential: string;
}

export interface SimulatedDevice extends Identity {
  sequence: number;
  revision: number;
  reportHash: string;
  /** Its report, while the service has not acknowledged it. */
  upload?: Buffer;
}

/** Devices that speak the real protocol. Their own work, scanning and compressing, is done outside what is timed. */
export class Simulator {
  readonly devices: SimulatedDevice[] = [];
  readonly client: Client;
  readonly shape: FleetShape;
  readonly #tokens: Map<string, string>;

  /** `tokens` has an enrolment token for each group. */
  constructor(client: Client, shape: FleetShape, tokens: Map<string, string>) {
    this.client = client;
    this.shape = shape;
    this.#tokens = tokens;
  }

  nextIndexes(count: number): number[] {
    return Array.from({ length: count }, (_, offset) => this.devices.length + offset);
  }

  /** The new devices have scanned, and have not synced yet. */
  adopt(identities: Identity[]): SimulatedDevice[] {
    return identities
      .toSorted((one, other) => one.index - other.index)
      .map((identity) => {
        const device = { ...identity, sequence: 0, revision: -1, reportHash: "" };
        this.change(device);
        this.devices.push(device);
        return device;
      });
  }

  async enroll(count: number): Promise<{ devices: SimulatedDevice[]; rate: number }> {
    const identities: Identity[] = [];
    const rate = await rateOf(this.nextIndexes(count), AT_ONCE / 4, async (index) => {
      const { group, hostname, platform } = deviceAt(this.shape, index);
      const body = { token: this.#tokens.get(group), hostname, platform };
      const { deviceId, credential } = await this.client.json<Enrollment>({
        method: "POST",
        path: "/device/enroll",
        body,
      });
      identities.push({ index, id: deviceId, hostname, credential });
    });
    return { devices: this.adopt(identities), rate };
  }

  change(device: SimulatedDevice): void {
    const report = JSON.stringify(reportAt(this.shape, device.index, ++device.revision));
    device.reportHash = textDigest(`${device.revision}${report}`);
    device.upload = Buffer.from(gzipSync(`{"hash":"${device.reportHash}","report":${report}}`));
  }

  checkIn(device: SimulatedDevice, client = this.client): Promise<CheckInAnswer> {
    const { hostname, reportHash, credential } = device;
    const body = {
      capability: REPORTER_CAPABILITY,
      version: "0.1.0",
      hostname,
      sequence: ++device.sequence,
      nonce: "simulated",
      reportHash,
      proofHash: PROOF_HASH,
    };
    return client.json({ method: "POST", path: "/device/check-in", token: credential, body });
  }

  /** A check-in, and the upload that it asks for. */
  async sync(device: SimulatedDevice): Promise<void> {
    if (!(await this.checkIn(device)).sendReport) return;
    if (!device.upload)
      throw new Error(`The service lost the report that it acknowledged for ${device.hostname}.`);
    await this.client.text({
      method: "PUT",
      path: "/device/report",
      token: device.credential,
      body: device.upload,
    });
    device.upload = undefined;
  }

  prove({ credential, index }: SimulatedDevice, release: number): Promise<unknown> {
    const clients = ["claude-code", "codex", "gemini-cli"].map((client) => ({
      client,
      state: index % SHADOWED_ONE_IN === 0 ? "shadowed" : "in force",
    }));
    return this.client.text({
      method: "PUT",
      path: "/device/proof",
      token: credential,
      body: { hash: PROOF_HASH, proof: { release, clients, hasGuard: true } },
    });
  }

  /** So many different devices, spread over the fleet, and others for each `round`. */
  sample(count: number, round: number): SimulatedDevice[] {
    const { length } = this.devices;
    const step = Math.max(1, Math.floor(length / count));
    return Array.from(
      { length: Math.min(count, length) },
      (_, position) => this.devices[(round + position * step) % length] as SimulatedDevice,
    );
  }
}
