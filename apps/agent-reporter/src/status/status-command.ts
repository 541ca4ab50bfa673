import { homedir } from "node:os";
import { readRefusals } from "@ambit/guard/refusals";
import type { Rule } from "@ambit/schema";
import { defineCommand, exitCodes } from "../cli/command.ts";
import { print, safeText } from "../cli/terminal.ts";
import { readHeldRelease, stateDirectory } from "../state/index.ts";
import { explainingFaults } from "../state/local-fault.ts";
import { readOwnAnswers } from "./answers.ts";
import { isSerious } from "./finding-text.ts";
import { homeOption, ownServers, requireSummary } from "./own-servers.ts";
import { ownWaitingRequests } from "./request-spool.ts";
import { type Status, statusText } from "./status-text.ts";

async function ownRequests(directory: string, released: Rule[] = []): Promise<Status["requests"]> {
  const requests: Status["requests"] = [];
  for (const value of ownWaitingRequests(directory)) {
    const request = (await import("../connection/contracts.ts")).parseDeviceRequest(value);
    if (request)
      requests.push({ id: request.id, name: request.installation.name, status: "unsent", answer: null });
  }
  const answers = readOwnAnswers(directory).map((answer) => ({
    ...answer,
    isReleased: released.some(({ id }) => id === answer.ruleId),
  }));
  return [...requests, ...answers];
}

async function readStatus(directory: string, home: string | undefined): Promise<Status> {
  const summary = requireSummary(directory);
  const held = readHeldRelease(directory);
  const { servers, findings, isPartial } = await ownServers(held, home);
  const release = held
    ? { number: held.number, group: held.group, mode: held.mode, delivery: held.delivery }
    : null;
  return {
    ...summary,
    release,
    servers,
    findings: findings.filter(isSerious),
    partial: isPartial,
    requests: await ownRequests(directory, held?.rules),
    refusals: readRefusals(home ?? homedir()),
  };
}

export const command = defineCommand({
  usage: ["status [--home DIR] [--json]"],
  details: "It needs neither root nor the network, and shows only your own servers, findings and requests.",
  options: { ...homeOption, json: { help: "Print every server with its verdict, as JSON" } },
  examples: [{ command: "ambit status", purpose: "Find out why a server is gone, and what to use instead" }],
  async run({ options }) {
    const status = await explainingFaults(() => readStatus(stateDirectory(), options.home));
    print(options.json ? safeText(JSON.stringify(status)) : statusText(status));
    return exitCodes.ok;
  },
});
