import { parseCommand } from "@ambit/launch/identity";
import type { Launch } from "@ambit/schema";

const LOGIN = /:\/\/(?!git@|\$\{)[^/@\s]+@/;
/** Where a path starts, also in a script, in JSON, after `file://` or `-v`, and on another system's disk. */
const PATH_START = String.raw`(?:^(?:-[a-z])?|[\s=:,;"']|:///?|/mnt/[a-z]|/var|wsl[$.\w]*[\\/][\w.-]+)`;
const HOME_FOLDER = String.raw`(?:home|Users)[\\/]+(?![\\/]|(?:Shared|Public|linuxbrew)[\\/])`;
const LITERAL_HOME = new RegExp(String.raw`${PATH_START}(?:/|\\+)${HOME_FOLDER}`, "i");
const PLAIN_WORD = /^(?:[\w.=,+-]|\$\{(?!HOME|USERPROFILE)\w+\})*$|^\/c$/i;
const LOGIN_OPTION = /^-u$|^-*[\w-]*(?:user|login|account|email)/i;

/** The last word of a setting's name, so that `--user-agent` and `--token-file` are not among them. */
const LOGIN_NAME =
  "(?:user(?:[-_ ]?(?:name|id))?|(?<![a-z])(?:uid|pass)|login|pass(?:word|wd|phrase)|pwd|token)";
/** Not a variable, another option, a switch or a short number. */
const WRITTEN_VALUE = String.raw`(?![-$%{<]|(?:true|false|\d{1,5}(?::\d+)?)(?![^\s\0&;,"'}]))[^\s\0&;,"']`;
const HELD_LOGIN = new RegExp(
  [
    String.raw`://(?!git@|(?:\$\{[^}]{1,100}\}:?){1,2}@)[^/@\s\0]+@`,
    // As ssh and database drivers write one, or an email address.
    String.raw`\w@(?<!\bgit@)(?:tcp\(|[a-z][\w-]*\.[a-z]{2})`,
    String.raw`[\s\0]-[\w.-]{0,40}${LOGIN_NAME}[\s\0]["']?${WRITTEN_VALUE}`,
    // Before a script or an address, and after `uvx`, it is another option.
    String.raw`(?<!uvx)[\s\0]-u[\s\0][a-z][\w-]*(?![^\s\0])`,
    String.raw`${LOGIN_NAME}(?:=|["']\s?:\s?)["']?${WRITTEN_VALUE}`,
  ].join("|"),
  "i",
);

/** It has a login written in it, or a value for a user, password or token. Only its own device may list it. */
export function holdsLogin({ command, url = "" }: Launch): boolean {
  return HELD_LOGIN.test(command?.join("\0") ?? url);
}

/** It holds a login or one account's home, so it is no use to anyone else and not theirs to see. */
export function namesSomeone({ command, url = "" }: Launch): boolean {
  return (command ?? [url]).some((text) => LOGIN.test(text) || LITERAL_HOME.test(text));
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
