import { takeUntold } from "@ambit/guard/hook";
import { identifyServer } from "@ambit/launch/identity";
import { textAt } from "@ambit/policy/hooks";
import { type Refusal, refusalOf } from "@ambit/policy/release";
import { approvedDigestOf } from "@ambit/policy/rulebook";
import type { Mode } from "@ambit/schema";
import { stringsAt } from "@ambit/text/formats";
import { safeText } from "../cli/terminal.ts";
import type { Definition } from "../clients/client.ts";
import { recordedAccount } from "../scan/accounts.ts";
import { describeDefinitions } from "../scan/report/installations.ts";
import { readOwnAnswers } from "../status/answers.ts";
import { blockedText } from "./advice.ts";
import type { Occasion, Reply } from "./main.ts";
import { readHookInput, type SessionServers, sessionServers, startOfDefinition } from "./session-servers.ts";

const MOST_LISTED = 10;

const CHANGED: Refusal = {
  reason: "Its content differs from what was approved",
  fix: "Restore the approved copy, or ask for this one to be approved.",
};

function refusalAtStart(servers: SessionServers, definition: Definition, mode: Mode): Refusal | undefined {
  const start = startOfDefinition(servers, definition);
  const refusal = refusalOf(start, mode, definition.scope);
  const entry = start.ruling && servers.lookUp.entryOf(start.ruling.rule.id);
  if (refusal || !entry || start.pinned || (mode === "monitor" && !start.isRelayed)) return refusal;
  const approved = approvedDigestOf(entry.rule, identifyServer(definition));
  // Hashing takes time, so it is done only where the answer matters.
  if (!approved || !(start.isRelayed || entry.rule.digests)) return undefined;
  const digest = describeDefinitions(servers.places, [definition], []).servers[0]?.digest;
  return digest === undefined || digest === approved ? undefined : CHANGED;
}

function answerLines(directory: string): string[] {
  const answers = readOwnAnswers(directory).filter(({ status }) => status !== "pending");
  const untold = takeUntold(
    recordedAccount().home,
    answers.map(({ id }) => id),
  );
  return answers
    .filter(({ id }) => untold.includes(id))
    .map(({ name, status, answer }) =>
      safeText(`Your request for ${JSON.stringify(name)} was ${status}${answer ? `: ${answer}` : "."}`),
    );
}

export function handle(occasion: Occasion): Reply {
  const hook = readHookInput(occasion);
  if (!hook?.hooks.notice) return undefined;
  const folder = textAt(hook.input, "cwd") ?? stringsAt(hook.input, "workspace_roots")[0];
  const servers = sessionServers(occasion, hook, folder);
  const blocked = servers
    .winners(servers.definitions.filter(({ state }) => state === "active"))
    .flatMap((definition) => {
      const refusal = refusalAtStart(servers, definition, occasion.rulebook.mode);
      return refusal
        ? blockedText(definition.name, hook.client, refusal, startOfDefinition(servers, definition))
        : [];
    });
  const lines = [
    ...blocked.slice(0, MOST_LISTED),
    ...(blocked.length > MOST_LISTED ? [`\`ambit status\` lists ${blocked.length - MOST_LISTED} more.`] : []),
    ...answerLines(occasion.directory),
  ];
  return lines.length > 0
    ? { answer: hook.hooks.notice(lines.map((line) => `Ambit: ${line}`).join("\n")) }
    : undefined;
}
