import type { Finding } from "@ambit/schema";
import { type ReachInput, raiseAt } from "../input.ts";
import type { Settings } from "../settings.ts";

/** `enabledMcpjsonServers` is left alone: it records a person's answer for one server. */
export function autoApprovedServers(
  { places, definitions }: ReachInput,
  settings: Map<string | undefined, Settings>,
): Finding[] {
  return definitions.flatMap(({ name, client, scope, state, project, path }) => {
    if (client !== "claude-code" || scope !== "project" || state !== "active") return [];
    const setting = (settings.get(project) ?? settings.get(undefined))?.get("enableAllProjectMcpServers");
    if (setting?.value !== true) return [];
    const evidence = `enableAllProjectMcpServers is on in ${places.files.portable(setting.path)}.`;
    return [
      raiseAt(places, path, "auto-approved", {
        server: name,
        client,
        subject: "enableAllProjectMcpServers",
        evidence,
      }),
    ];
  });
}
