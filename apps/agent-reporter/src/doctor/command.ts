import { defineCommand, exitCodes } from "../cli/command.ts";
import { coloursFor, columns, print, safeText } from "../cli/terminal.ts";
import { layoutUnder, rootOption } from "../install/layout.ts";
import { explainingFaults } from "../state/local-fault.ts";
import { type Check, runChecks } from "./checks.ts";

function checkLines(checks: Check[]): string[] {
  const { green, yellow, red, dim } = coloursFor("stdout");
  const paint = { ok: green, warning: yellow, fault: red };
  const width = "warning".length;
  return columns(
    checks.flatMap(({ name, result, detail, nextStep }) => {
      const rows: [string, string][] = [
        [name, `${paint[result](result.padEnd(width))}  ${safeText(detail)}`],
      ];
      if (nextStep) rows.push(["", `${" ".repeat(width)}  ${dim(safeText(nextStep))}`]);
      return rows;
    }),
  );
}

export const command = defineCommand({
  usage: ["doctor [--json]"],
  details: "It changes nothing. It exits with 1 if a check finds a fault, and with 0 otherwise.",
  options: { json: { help: "Print the checks as JSON" }, ...rootOption },
  examples: [{ command: "sudo ambit doctor", purpose: "Find out why this machine is not reporting" }],
  async run({ options }) {
    const checks = await explainingFaults(() => runChecks(layoutUnder(options.root)));
    print(options.json ? safeText(JSON.stringify({ checks })) : checkLines(checks).join("\n"));
    return checks.some(({ result }) => result === "fault") ? exitCodes.findings : exitCodes.ok;
  },
});
