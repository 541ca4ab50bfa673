import { validatePolicyFile } from "@ambit/policy/clients";
import type { Wiring } from "@ambit/policy/hooks";
import {
  compilePolicy,
  inDeviceOrder,
  isInForce,
  policyOfRelease,
  type ServerInUse,
  spellOut,
} from "@ambit/policy/release";
import type { DeviceRelease } from "@ambit/schema";
import { UserError } from "../cli/user-error.ts";
import { deviceExitCodes } from "../state/exit-codes.ts";
import type { OwnFiles } from "./own-files.ts";

export function compileOwnFiles(
  release: DeviceRelease,
  servers: ServerInUse[],
  now: number,
  wiring?: Wiring,
): Pick<OwnFiles, "files" | "mended"> | undefined {
  const { platform } = release;
  const policy = policyOfRelease(release, now, wiring);
  if (policy.delivery !== "reporter") return undefined;
  const spellings = spellOut(policy, platform, inDeviceOrder(servers));
  const files = compilePolicy({ ...policy, spellings: { [platform]: spellings } }, platform).files.filter(
    isInForce,
  );
  // Accounts' configs are in these, and a client may refuse to start on a file that it cannot read.
  for (const file of files) {
    const fault = validatePolicyFile(file);
    if (!fault) continue;
    throw new UserError(
      `${file.file} could not be written for this device's servers (${fault}), so it gets the group's files.`,
      "Report this as a fault in Ambit.",
      { exitCode: deviceExitCodes.notDelivered },
    );
  }
  const mended = spellings.flatMap(({ isMendedAtStart, command, pinned }) =>
    // In monitor mode there is no list, so a guarded server may run bare.
    isMendedAtStart && command && (pinned || policy.mode !== "monitor") ? { command, pinned } : [],
  );
  return { files, mended };
}
