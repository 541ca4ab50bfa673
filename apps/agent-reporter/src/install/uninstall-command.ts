import { existsSync, readdirSync, rmdirSync, rmSync } from "node:fs";
import { defineCommand, exitCodes } from "../cli/command.ts";
import { print, safeText } from "../cli/terminal.ts";
import { deliver } from "../deliver/deliver.ts";
import { stateFolders, statePath } from "../state/directory.ts";
import { explainingFaults } from "../state/local-fault.ts";
import { withStateLock } from "../state/lock.ts";
import { layoutUnder, rootOption } from "./layout.ts";
import { removeProgram } from "./program.ts";
import { removeSchedule } from "./schedule.ts";

/** Only Ambit's own folders: AMBIT_STATE_DIR may name one that holds other things. */
async function removeState(directory: string, keepsPolicy: boolean): Promise<void> {
  if (!existsSync(statePath(directory, "private"))) return;
  await withStateLock(directory, async () => {
    const [fault] = keepsPolicy
      ? []
      : deliver(directory, { delivery: "reporter", files: [] }).faults.values();
    if (fault) throw fault;
    for (const folder of stateFolders) rmSync(statePath(directory, folder), { recursive: true, force: true });
  });
  if (readdirSync(directory).length === 0) rmdirSync(directory);
}

export const command = defineCommand({
  usage: ["uninstall [--keep-policy]"],
  details:
    "Policy files that an MDM or anyone else wrote are never touched. Revoke the device in the dashboard too.",
  options: { "keep-policy": { help: "Leave the policy files that Ambit wrote" }, ...rootOption },
  examples: [
    { command: "sudo ambit uninstall", purpose: "Remove the schedule, program, credential and policy" },
  ],
  run: ({ options }) =>
    explainingFaults(async () => {
      const layout = layoutUnder(options.root);
      const keepsPolicy = options["keep-policy"] === true;
      removeSchedule(layout);
      await removeState(layout.stateDirectory, keepsPolicy);
      const left = removeProgram(layout);
      const removed = keepsPolicy
        ? "Uninstalled. The policy files stay."
        : "Uninstalled, with the policy files that it wrote.";
      print(safeText(left ? `${removed} Delete ${left} once ambit has exited.` : removed));
      return exitCodes.ok;
    }),
});
