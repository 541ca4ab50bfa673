import type { ClientId } from "@ambit/schema";

/** Older clients enforce less than their files say. Apart from the emitters, so that it loads without them. */
export const minimumVersions: Partial<Record<ClientId, string>> = {
  // Before it, a reconnect or a command-line flag could go around the lists.
  "claude-code": "2.1.169",
  // Before it, `policies` is ignored, so servers of other names load.
  opencode: "2.2.3",
};
