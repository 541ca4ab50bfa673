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
/** Not the version or tag in `NAME@1.2.3.4` and `NAME@latest`. An address of a private network looks like a version. */
const HOST = String.raw`(?:(?:10|172|192)(?:\.\d{1,3}){3}|(?!(?:latest|next|beta|alpha|canary|main|master|sha256|v\d+)\b)[a-z])`;
const IN_ARGUMENTS = new RegExp(
  [
    // As ssh and database drivers write one, or an email address.
    String.raw`\w@(?<!\bgit@)${HOST}`,
    String.raw`\s-[\w.-]{0,40}${NAME}\s${VALUE}`,
    // Before a script or an address, it is another option.
    String.raw`\s-u\s(?!\S*(?:/|\.py\b))${VALUE}`,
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
