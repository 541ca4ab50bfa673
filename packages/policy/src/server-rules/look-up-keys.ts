// A rule can match a launch only if they share a look-up key, so a database can find the few launches to try it on.
import { possibleServers } from "@ambit/launch/certainty";
import { identifyServer, type PlacedLaunch, splitKey } from "@ambit/launch/identity";
import type { RuleInput } from "@ambit/schema";
import { loosely } from "./deny.ts";
import { keysDeniedWith } from "./other-keys.ts";
import { isScriptPattern, sharedForm } from "./server-rule.ts";

/** Short enough for an index. Keys that are cut alike only cost a needless try. */
const KEY_LENGTH = 200;
const ANY_URL = "url";
const UNCLEAR_HOST = "url?";
const ANY_SCRIPT = "script";

/** Undefined where a wildcard or a variable leaves it open. */
function hostOf(address: string): string | undefined {
  const url = address.replace(/^\*:/, "https:").replace(/:\*(?=\/|$)/, "");
  const host = URL.canParse(url) ? new URL(url).hostname.toLowerCase().replace(/\.+$/, "") : "";
  if (host === "127.0.0.1") return "localhost";
  return /^[a-z0-9._-]+$/.test(host) ? host : undefined;
}

/** Without its subdirectory, since a deny of a repository covers each of them. */
function plainKey(serverKey: string): string {
  return loosely(sharedForm(serverKey)).replace(/^(git:[^#]*)#.*/s, "$1");
}

function keysOfLaunched(serverKey: string): string[] {
  const { kind, name } = splitKey(serverKey);
  const host = hostOf(name);
  if (kind === "url") return [ANY_URL, host === undefined ? UNCLEAR_HOST : `url:${host}`];
  return kind === "script" ? [ANY_SCRIPT, plainKey(serverKey)] : [plainKey(serverKey)];
}

function keysOfAddress(address: string): string[] {
  const host = hostOf(address);
  return host === undefined ? [ANY_URL] : [`url:${host}`, UNCLEAR_HOST];
}

function tidy(keys: string[]): string[] {
  return [...new Set(keys.map((key) => Array.from(key).slice(0, KEY_LENGTH).join("")))];
}

/** A client puts a variable's fallback in its place before it compares. */
function keysAsWritten({ command, url }: PlacedLaunch): string[] {
  const withFallbacks = command?.map((word) => word.replace(/\$\{\w+:-([^${}]*)\}/g, "$1"));
  return [{ command, url }, ...(command ? [{ command: withFallbacks }] : [])].map(
    (launch) => identifyServer(launch).key,
  );
}

export function lookUpKeysOfLaunch(launch: PlacedLaunch): string[] {
  const serverKeys = [...keysAsWritten(launch), ...possibleServers(launch).map(({ key }) => key)];
  return tidy([...new Set(serverKeys)].flatMap(keysOfLaunched));
}

export function lookUpKeysOfRule({
  server,
  serverCommand,
  serverUrl,
}: Pick<RuleInput, "server" | "serverCommand" | "serverUrl">): string[] {
  if (serverUrl !== undefined) return tidy(keysOfAddress(serverUrl));
  if (server !== undefined && isScriptPattern(server)) return [ANY_SCRIPT];
  const serverKeys =
    server === undefined ? keysAsWritten({ command: serverCommand }) : keysDeniedWith(server);
  return tidy(
    serverKeys.flatMap((key) => {
      const { kind, name } = splitKey(key);
      return kind === "url" ? keysOfAddress(name) : [plainKey(key)];
    }),
  );
}
