import { judgeHookedCall, type Reading, readStarts } from "@ambit/guard/hook";
import type { HookedCall } from "@ambit/policy/hooks";
import { refusalOf, releasedName, type Start } from "@ambit/policy/release";
import { mayExpandTo } from "@ambit/policy/rulebook";
import { type Launch, REDACTED, type Scope } from "@ambit/schema";
import type { Definition } from "../clients/client.ts";
import { recordedAccount } from "../scan/accounts.ts";
import { summaryFile } from "../state/records.ts";
import { blockedText } from "./advice.ts";
import { commandMayExpandTo, startOfExpanded } from "./launches.ts";
import type { Occasion, Reply } from "./main.ts";
import {
  type HookInput,
  readHookInput,
  type SessionServers,
  sessionServers,
  startOfDefinition,
} from "./session-servers.ts";

/** A server that the call could be for. */
interface Candidate {
  name: string;
  tool: string;
  start: Start;
  scope?: Scope;
  launch?: Launch;
}

/** A client may have put the program's whole path in place of its name, or give only the server's name. */
function isLaunchOf({ name, command, url }: Definition, given: Launch): boolean {
  if (given.url !== undefined) return url !== undefined && mayExpandTo(url, given.url);
  const [line, written] = [given.command?.join(" ") ?? "", command?.join(" ")];
  return (
    line === name ||
    (written !== undefined && [written, `/\${DIR}/${written}`].some((each) => mayExpandTo(each, line)))
  );
}

/** For a name that no config defines: a connector, a client's own server, or one whose config has gone. */
function undefinedCandidates(call: HookedCall, servers: SessionServers, noted: string[][]): Candidate[] {
  const { server: name, tool } = call;
  const named = servers.lookUp.entriesNamed(name).map(({ rule }): Start => {
    return { ruling: { kind: rule.action === "deny" ? "denied" : "allowed", rule }, isRelayed: false };
  });
  const unexplained = noted
    .filter((command) => !servers.definitions.some((each) => mayHaveStarted(each, command)))
    .map((command) => startOfExpanded(servers, { command }, servers.folder))
    .filter(({ ruling }) => ruling?.kind === "denied");
  const starts = [...named, ...unexplained];
  // The allowlist cannot be held against it, so it is taken as an administrator's server is.
  return (starts.length > 0 ? starts : [{ isRelayed: false }]).map((start) => ({
    name,
    tool,
    start,
    scope: "managed",
  }));
}

function mayHaveStarted({ command }: Definition, noted: string[]): boolean {
  const written = command?.map((word, index) => (noted[index]?.includes(REDACTED) ? "${SECRET}" : word));
  return commandMayExpandTo(written, noted);
}

function candidatesOf(call: HookedCall, servers: SessionServers, noted: string[][]): Candidate[] {
  const { launch, scope, server, tool } = call;
  const matching = servers.definitions.filter(
    (each) =>
      call.toolOf(each.name) !== undefined &&
      (scope ?? each.scope) === each.scope &&
      (!launch || isLaunchOf(each, launch)),
  );
  const defined = servers.winners(matching).map((definition) => ({
    name: definition.name,
    tool: call.toolOf(definition.name) ?? tool,
    start: startOfDefinition(servers, definition),
    scope: definition.scope,
    launch: definition,
  }));
  if (!launch) return defined.length > 0 ? defined : undefinedCandidates(call, servers, noted);
  const start = startOfExpanded(servers, launch, servers.folder);
  const given = { name: defined[0]?.name || server || "unnamed", tool, start, launch };
  // A variable in the definition may stand for a denied server.
  return defined.length === 0 || start.ruling?.kind === "denied" ? [given] : defined;
}

function readingOf(
  { name, tool, start, scope }: Candidate,
  { rulebook }: Occasion,
  { client, hooks }: HookInput,
  { lookUp }: SessionServers,
  { isCut }: HookedCall,
): Reading {
  const rule = start.ruling?.kind === "denied" ? undefined : start.ruling?.rule;
  const server = (rule && lookUp.entryOf(rule.id)?.name) ?? name;
  const refusal = refusalOf(start, rulebook.mode, scope);
  if (refusal) {
    const denial = `Ambit denied this call. ${blockedText(name, client, refusal, start)}`;
    return { server, tool, objection: { rule: refusal.reason, denial } };
  }
  const denied = rule?.tools?.deny?.find((each) => {
    const spelt = hooks.spellTool?.(each) ?? each;
    return ["*", tool].includes(each) || (isCut ? spelt.startsWith(tool) : spelt === tool);
  });
  if (denied === undefined) return { server, tool };
  const denial = `Ambit denied this call. The rule for ${server} denies the tool ${denied === "*" ? tool : denied}.`;
  return { server, tool, objection: { rule: "denied-tool", denial } };
}

export async function handle(occasion: Occasion): Promise<Reply> {
  const hook = readHookInput(occasion);
  const call = hook?.hooks.readCall(hook.input);
  if (!hook || !call) return undefined;
  const { directory, rulebook } = occasion;
  const account = recordedAccount();
  const servers = sessionServers(occasion, hook, call.folder);
  const starts = servers.pid ? readStarts(account.home, servers.pid) : [];
  const noted = starts.map(({ command }) => command);

  const readings = candidatesOf(call, servers, noted).flatMap((candidate) => {
    const reading = readingOf(candidate, occasion, hook, servers, call);
    const { launch, start } = candidate;
    const isBehindRelay =
      (launch && releasedName(launch) !== undefined) ||
      (start.isRelayed && starts.some(({ relayedBy }) => relayedBy === start.ruling?.rule.id));
    // The relay judges and records what gets that far.
    return isBehindRelay && !reading.objection ? [] : reading;
  });
  const denial = await judgeHookedCall(readings, {
    account,
    session: call.session,
    arguments: call.arguments,
    group: rulebook.group,
    policies: rulebook.policies,
    recordsAllowed: summaryFile.read(directory)?.collectsUsage === true,
  });
  if (denial === undefined) return undefined;
  return hook.hooks.refusal ? { answer: hook.hooks.refusal(denial) } : { refusal: denial };
}
