import { existsSync, realpathSync, statSync } from "node:fs";
import { type Assignment, isInProject } from "@ambit/guard";
import type { DeviceRelease } from "@ambit/schema";
import { UserError } from "../cli/user-error.ts";
import { statePath } from "../state/directory.ts";
import { defaultStateDirectory, readHeldRelease, stateDirectory } from "../state/index.ts";

function onlyRootWrites(path: string): boolean {
  const stats = statSync(path, { throwIfNoEntry: false });
  return process.platform !== "win32" && stats?.uid === 0 && (stats.mode & 0o022) === 0;
}

/** A release carries its own key, so it is only as good as its folder, and a project can set `AMBIT_STATE_DIR`. */
function trustedRelease(home: string): DeviceRelease | undefined {
  const usual = readHeldRelease(defaultStateDirectory());
  const named = stateDirectory();
  if (usual || named === defaultStateDirectory()) return usual;
  if (!existsSync(statePath(named, "public", "release.json"))) return undefined;
  const folder = realpathSync(named);
  const paths = [folder, statePath(folder, "public"), statePath(folder, "public", "release.json")];
  // Where people work as root, root owns their projects too.
  if (paths.every(onlyRootWrites) && !isInProject(folder, home)) return readHeldRelease(folder);
  throw new UserError(
    `The guard does not trust the release in ${named}: it is in the project, or others than root can write there.`,
    "Unset AMBIT_STATE_DIR, or name a folder that only root can write.",
  );
}

export function releasedAssignment(name: string, home: string): Assignment {
  const release = trustedRelease(home);
  if (!release)
    throw new UserError("This device holds no valid release.", "Run `ambit sync` as an administrator.");
  const server = release.guard.servers.find((candidate) => candidate.name === name);
  if (server) return { server, policies: release.guard.policies, group: release.group };
  throw new UserError(
    `Release ${release.number} has no guarded server named ${name}.`,
    "If it was approved just now, run `ambit sync` as an administrator.",
  );
}
