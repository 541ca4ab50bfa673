import { parseCommand } from "@ambit/launch/identity";
import type { Launch } from "@ambit/schema";

const LOGIN = /:\/\/(?!git@|\$\{)[^/@\s]+@/;
/** Where a path starts, also in a script, in JSON, after `file://` or `-v`, and on another system's disk. */
const PATH_START = String.raw`(?:^(?:-[a-z])?|[\s=:,;"']|:///?|/mnt/[a-z]|/var|wsl[$.\w]*[\\/][\w.-]+)`;
const HOME_FOLDER = String.raw`(?:home|Users)[\\/]+(?![\\/]|(?:Shared|Public|linuxbrew)[\\/])`;
const LITERAL_HOME = new RegExp(String.raw`${PATH_START}(?:/|\\+)${HOME_FOLDER}`, "i");
const PLAIN_WORD = /^(?:[\w.=,+-]|\$\{(?!HOME|USERPROFILE)\w+\})*$|^\/c$/i;
const LOGIN_OPTION = /^-u$|^-*[\w-]*(?:user|login|account|email)/i;

/** It holds a login or one account's home, so it is no use to anyone else and not theirs to see. */
export function namesSomeone({ command, url = "" }: Launch): boolean {
  return (command ?? [url]).some((text) => LOGIN.test(text) || LITERAL_HOME.test(text));
}

/** With a dot in a name, an argument is likely a host or somebody's file. */
export function mayNameHostOrFile(word: string): boolean {
  return /\.[a-z]|(?:\d+\.){3}\d/i.test(word);
}

/** Stricter, for a launch that no approver has read: beside its server it has only plain options, and so no path. */
export function isImpersonal(launch: Launch): boolean {
  const parsed = launch.command && parseCommand(launch.command);
  const { reference, remote, hosted, source } = parsed ?? {};
  if (namesSomeone(launch) || source?.task || /^(?!\/(?:usr|opt)\/).*[\\/.]/.test(source?.programPath ?? ""))
    return false;
  const naming = [reference, remote, hosted].map((word) => word?.position);
  const query = new URLSearchParams(/\?([^#]*)/.exec(launch.url ?? remote?.text ?? "")?.[1]);
  const words = [
    ...(launch.command ?? []).filter((_word, position) => !naming.includes(position)),
    ...[...query].map((pair) => pair.join("=")),
  ];
  return !parsed?.scripted && words.every((word) => PLAIN_WORD.test(word) && !LOGIN_OPTION.test(word));
}
