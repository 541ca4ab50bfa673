import type { CommandListing } from "./cli/command.ts";

/** In the order that help shows them. Each is loaded only when it is run. */
export const commands: CommandListing[] = [];
