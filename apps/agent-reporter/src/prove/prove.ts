import { textDigest, type VerifiedRelease } from "@ambit/policy/signing";
import type { ClientId, Proof } from "@ambit/schema";
import type { UserError } from "../cli/user-error.ts";
import { version } from "../cli/version.ts";
import { type OwnFiles, withOwnFiles } from "../deliver/own-files.ts";
import { readClaims } from "../deliver/ownership.ts";
import type { Host } from "../scan/host.ts";
import type { Scan } from "../scan/index.ts";
import { stateFile } from "../state/state-file.ts";
import type { Examined, History, Situation } from "./examine.ts";
import { stampOf } from "./stamps.ts";

const HOUR_MS = 60 * 60_000;
const MENTION_REPAIR_MS = 7 * 24 * HOUR_MS;

const memoryFile = stateFile<Examined & { inputs: string }>("private", "proof.json");

interface Circumstances {
  held: VerifiedRelease | undefined;
  ownFiles?: OwnFiles;
  host: Host;
  scan: Scan | undefined;
  /** Why delivery failed, by client. */
  faults: Map<ClientId, UserError>;
}

function remarksOn(directory: string, faults: Circumstances["faults"]): Situation["remarks"] {
  const remarks: Situation["remarks"] = [...faults].map(([client, { message }]) => ({
    client,
    text: message,
    ifAmiss: true,
  }));
  for (const [path, { client, repairedAt }] of Object.entries(readClaims(directory))) {
    if (!repairedAt || Date.now() - Date.parse(repairedAt) > MENTION_REPAIR_MS) continue;
    remarks.push({ client, text: `A change to ${path} was undone on ${repairedAt.slice(0, 10)}.` });
  }
  return remarks;
}

/**
 * What the policy on this device amounts to. The answer is reused for up to an hour while none of the paths behind it
 * has changed, so that an unchanged sync loads no parser and no client's policy code.
 */
export async function prove(
  directory: string,
  { held, ownFiles, host, scan, faults }: Circumstances,
): Promise<Proof> {
  const accounts = (scan?.accounts ?? []).map((account) => {
    const { clients = [], sources } = scan?.report.accounts.find(({ name }) => name === account.name) ?? {};
    return { ...account, clients, sources };
  });
  const remarks = remarksOn(directory, faults);
  const hour = Math.floor(Date.now() / HOUR_MS);
  const inputs = textDigest(
    JSON.stringify([version, hour, held?.statement.payloadDigest, ownFiles?.inputs, accounts, remarks]),
  );
  const memory = memoryFile.read(directory);
  // Nothing tells whether the registry changed.
  const isCurrent = host.platform !== "windows" && memory?.inputs === inputs;
  if (isCurrent && memory.stamps.every(([path, stamp]) => stampOf(path) === stamp)) return memory.proof;

  const { examine } = await import("./examine.ts");
  const { withFilesLeftBehind } = await import("./left-behind.ts");
  const release = held && withFilesLeftBehind(withOwnFiles(held.release, ownFiles), readClaims(directory));
  const history: History = memory?.history ?? {};
  const found = examine({ release, host, accounts, remarks }, history);
  const examined = { ...found, proof: { ...found.proof, digest: held?.statement.payloadDigest } };
  memoryFile.write(directory, { ...examined, inputs });
  return examined.proof;
}
