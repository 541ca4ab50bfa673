import { parseCommand } from "@ambit/launch/identity";
import type { Launch } from "@ambit/schema";

/** In any client's or shell's form, or an address in a secret manager. */
const VARIABLE = /\$\{[^}]{1,100}\}|\$\w+|\{(?:env|file):[^}]{1,100}\}|%[A-Za-z_]\w+%|op:\/\/\S+/g;
/** Stands for one, as no argument can hold it. */
const FILLED_IN = "\0";

/** What is before an address's host, unless that is only variables and the name that a forge gives everyone. */
const IN_ADDRESS = /:\/\/(?!(?:git|oauth2|x-access-token)?[\0:]*@)[^/@\s]+@/;

/** The last word of a setting's name, so that `--user-agent` and `--token-file` are not among them. */
const NAME =
  "(?:user(?:[-_ ]?(?:name|id))?|(?<![a-z])(?:uid|pass)|login|pass(?:word|wd|phrase)|pwd(?!=/)|token)";
/** Not a variable, another option, a switch or a short number. */
const VALUE = String.raw`["']?(?![-{<]|(?:true|false|null|\d{1,5}(?::\d+)?)(?![^\s&;,"'}]))[^\s\0&;,"']`;
const OCTET = String.raw`(?:25[0-5]|2[0-4]\d|1?\d?\d)`;
/** A version of four parts looks the same, so not where a package is asked for. */
const IPV4 = String.raw`(?<!(?:uvx|dnx|tool (?:run|exec)|--from|--with)(?:\s-[\w-]{1,20}){0,3}[\s=][\w.-]{1,100}@)(?:0\.0\.0\.0|(?!0)${OCTET}(?:\.${OCTET}){3})(?!\w|\.\d)`;
const IPV6 = String.raw`\[?(?:[\da-f]{0,4}:){2}`;
/** Only as a whole, since a host's name may start like one. */
const TAG = String.raw`(?:(?:latest|next|beta|alpha|canary|main|master|sha256)(?:[.-][\d.]+)?|v\d+(?:\.x|\.\d[\w.-]*)?)(?![\w.-])`;
/** Not the version or tag in `NAME@1.x` and `NAME@latest`. */
const HOST = String.raw`(?:${IPV4}|${IPV6}|\d[\w-]*\.[a-z][\w-]|(?!${TAG})[a-z])`;
/** Before its script, these programs take switches that share a dash, as in `python -um`. */
const INTERPRETER = String.raw`\b(?:python[\d.]{0,8}w?|py|(?:ba|z|da)?sh)(?:\.exe)?(?:\s-\S{1,20}|\s-\w{0,8}[oXW]\s\S{1,40}){0,4}`;
/** Go's programs write a long option with one dash. */
const LONG_OPTION = String.raw`(?:ur[il]s?|use(?:_\w+)?|usage|udp|user(?:name|id)?|ui|uu?id|unix|unsafe|update|upstream)\b|u[\w-]+=`;
const IN_ARGUMENTS = new RegExp(
  [
    // As ssh and database drivers write one, or an email address.
    String.raw`\w@(?<!\bgit@)${HOST}`,
    String.raw`\s-[\w.-]{0,40}${NAME}\s${VALUE}`,
    // Before a script or an address, it is another option.
    String.raw`\s-u[\s=](?!\S*(?:/|\.py\b))${VALUE}`,
    String.raw`\s-(?!${LONG_OPTION})u(?<!${INTERPRETER}\s-u)[a-z_][\w.\\-]`,
    String.raw`${NAME}(?:=|["']\s?:\s?)${VALUE}`,
  ].join("|"),
  "i",
);

/** Without a known launcher's own options, such as a container's `--user`, and the package that it is asked for. */
function ownWords(command: string[]): string[] {
  const parsed = parseCommand(command);
  const isFollowed =
    parsed && !parsed.scripted && (parsed.source.kind !== "local" || parsed.source.programPath);
  return isFollowed ? [...parsed.assignments, ...parsed.serverArguments].map(({ text }) => text) : command;
}

function asLine(words: string[]): string {
  return ` ${words.join(" ")}`.replace(VARIABLE, FILLED_IN);
}

/** It has a login written in it, or a value for a user, password or token. Only its own device may list it. */
export function holdsLogin({ command, url = "" }: Launch): boolean {
  const line = asLine(command ?? [url]);
  if (IN_ADDRESS.test(line)) return true;
  return IN_ARGUMENTS.test(line) && (!command || IN_ARGUMENTS.test(asLine(ownWords(command))));
}
