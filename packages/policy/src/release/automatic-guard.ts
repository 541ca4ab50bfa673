// What the automatic guard makes of a launch. The preview and the guard itself both go by this.

import { exactVersionOf, identifyServer } from "@ambit/launch/identity";
import type { ClientId, GroupPolicy, Mode, Platform, Proof, Scope } from "@ambit/schema";
import { policyClient } from "../clients/list.ts";
import type { Wiring } from "../hooks/index.ts";
import { definitionOf } from "../rules/definition.ts";
import type { LaunchInUse } from "../server-rules/allow.ts";
import { withNamedVersion } from "../server-rules/mend.ts";
import { isServerRule } from "../server-rules/server-rule.ts";
import type { RuleFinder, Ruling } from "./rule-finder.ts";

/** A policy as one device has it. */
export type WiredPolicy = GroupPolicy & { wiring?: Wiring };

export interface Refusal {
  reason: string;
  fix?: string;
}

/** How the launch prefix starts a launch. */
export interface Start {
  /** Of the launch that is started. */
  ruling?: Ruling;
  /** The rule's version, where the launch named none. */
  pinned?: { command: string[]; version: string };
  /** It runs behind the relay, under its rule's digest, sandbox and pins. */
  isRelayed: boolean;
}

/** Windows is left out, since neither the prefix nor the hooks have been run there. */
function runsOn(platform: Platform): boolean {
  return platform !== "windows";
}

export function canEnforceByHook(client: ClientId, platform: Platform): boolean {
  const hooks = policyClient(client)?.hooks;
  return runsOn(platform) && hooks !== undefined && !hooks.isPartial;
}

/** How far the guard is in a client's path. With no word from the device, that is all the way. */
export function wiringOf(
  client: ClientId,
  platform: Platform,
  status: Proof["automaticGuard"],
): Wiring | undefined {
  const { state = "on", leftOut = [] } = status ?? {};
  if (state === "off" || leftOut.includes(client) || !canEnforceByHook(client, platform)) return undefined;
  // A guard that is only partly there lacks either some hook files or the prefix.
  return { hasPrefix: state === "on" || leftOut.length > 0 };
}

export function hasAutomaticGuard(
  { automaticGuard, delivery }: Pick<GroupPolicy, "automaticGuard" | "delivery">,
  platform: Platform,
): boolean {
  return automaticGuard === true && delivery === "reporter" && runsOn(platform);
}

function pinnedOf(ruling: Ruling | undefined, launch: LaunchInUse): Start["pinned"] {
  if (!ruling || ruling.kind === "denied" || ruling.gap?.cause === "unclear") return undefined;
  if (!isServerRule(ruling.rule) || identifyServer(launch).pinned) return undefined;
  const command = withNamedVersion(ruling.rule, launch)?.command;
  if (!command) return undefined;
  const identity = identifyServer({ command });
  const version = exactVersionOf(identity);
  return identity.pinned && version ? { command, version } : undefined;
}

export function startOf(findRule: RuleFinder, launch: LaunchInUse): Start {
  const written = findRule(launch);
  const pinned = launch.command && pinnedOf(written, launch);
  const ruling = pinned ? findRule({ ...launch, command: pinned.command, digest: undefined }) : written;
  const isRelayed =
    launch.command !== undefined &&
    ruling?.kind === "unguarded" &&
    definitionOf(ruling.rule)?.command !== undefined;
  return { ruling, pinned, isRelayed };
}

/** Whether a client's list may admit a launch that no rule covers as it is written, since the prefix changes it. */
export function isMendedAtStart({ ruling, pinned, isRelayed }: Start): boolean {
  return isRelayed || (pinned !== undefined && ruling?.kind === "allowed");
}

/** Why a call to the server is refused, if it is. */
export function refusalOf(
  { ruling, isRelayed }: Pick<Start, "ruling" | "isRelayed">,
  mode: Mode,
  scope?: Scope,
): Refusal | undefined {
  if (ruling?.kind === "denied") {
    const { reason, versions } = ruling.rule;
    return { reason: `Denied: ${reason}`, fix: versions && `Pin a version outside ${versions}.` };
  }
  // What an administrator defines for a client needs no rule.
  if (mode === "monitor" || scope === "managed" || isRelayed || ruling?.kind === "allowed") return undefined;
  if (ruling?.gap) return { reason: ruling.gap.reason, fix: ruling.gap.fix };
  return { reason: ruling ? "It is approved only through the guard" : "No rule allows it" };
}
