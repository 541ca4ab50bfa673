import { valueAt } from "@ambit/policy/formats";
import type { Finding } from "@ambit/schema";
import { stateFiles } from "../../clients/claude-code/locations.ts";
import { type ReachInput, raiseAt } from "../input.ts";
import type { Settings } from "../settings.ts";

const SETTING = "enableAllProjectMcpServers";

/** `enabledMcpjsonServers` is left alone: it records a person's answer for one server. */
export function autoApprovedServers(
  { places, definitions }: ReachInput,
  settings: Map<string | undefined, Settings>,
): Finding[] {
  const states = stateFiles(places);
  function approvingFile(project = ""): string | undefined {
    const setting = (settings.get(project) ?? settings.get(undefined))?.get(SETTING);
    if (setting?.value !== undefined) return setting.value === true ? setting.path : undefined;
    // Where older versions kept it.
    return states.find(({ state }) => valueAt(state, "projects", project, SETTING) === true)?.path;
  }
  return definitions.flatMap(({ name, client, scope, state, project, path }) => {
    const file =
      client === "claude-code" && scope === "project" && state === "active" && approvingFile(project);
    if (!file) return [];
    const evidence = `${SETTING} is on in ${places.files.portable(file)}.`;
    return [raiseAt(places, path, "auto-approved", { server: name, client, subject: SETTING, evidence })];
  });
}
