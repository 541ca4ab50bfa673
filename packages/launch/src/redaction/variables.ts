import { type Launch, REDACTED } from "@ambit/schema";
import { identifyServer, type ServerIdentity } from "../identity/identify.ts";
import { splitUrl } from "../identity/sources.ts";
import { oneOf } from "../identity/words.ts";
import { nameWords, secrecyOf } from "./names.ts";

const saysNothing = oneOf(`mcp server servers modelcontextprotocol www api index main cli dist build src bin
  js mjs cjs ts py sh exe jar git redacted`);
const machineSetting =
  /^(?:HOME|USERPROFILE|USER(?:NAME)?|PATH|PWD|SHELL|(?:LOCAL)?APPDATA|TE?MP(?:DIR)?|XDG_\w+|LANG|LC_\w+|TZ|DISPLAY|(?:HTTPS?|ALL|NO)_PROXY|SSL_CERT_(?:FILE|DIR)|NODE_EXTRA_CA_CERTS|\w+_CA_BUNDLE|NODE_ENV|DEBUG|(?:\w+_)?(?:REGION|LOG_LEVEL)|CLAUDE_(?:PROJECT_DIR|PLUGIN_ROOT)|workspaceFolder|userHome)$/i;
const namedHost = /(?<=:\/\/|>@)[\w.-]+(?::\d+)?(?![\w.:-]*[<@])/g;
const MAX_LABEL_LENGTH = 24;

/** Says something about the machine and opens nothing, so every server may read the same one. */
export function isMachineSetting(name: string): boolean {
  return machineSetting.test(name);
}

function labelOf({ kind, name }: ServerIdentity): string {
  const parts = kind === "url" ? splitUrl(name).host.split(".").slice(0, -1) : name.split("/");
  const words = parts
    .map((part) => (part.toLowerCase().match(/[a-z][a-z\d]*/g) ?? []).filter((word) => !saysNothing(word)))
    .findLast((telling) => telling.length > 0);
  return (words ?? ["mcp"]).join("_").slice(0, MAX_LABEL_LENGTH).replace(/_$/, "");
}

/** FNV-1a, folded to four digits. It keeps names apart and protects nothing; the dashboard has no synchronous SHA. */
function tagOf(text: string): string {
  let hash = 0x811c9dc5;
  for (let index = 0; index < text.length; index++)
    hash = Math.imul(hash ^ text.charCodeAt(index), 0x01000193);
  return ((hash ^ (hash >>> 16)) & 0xffff).toString(16).padStart(4, "0");
}

/**
 * What the variables of a redacted launch start with, such as `POSTGRES_3F9A`. It comes from the server and not from
 * what someone called it. The digits keep apart servers with alike names, and keep a package called `github` from
 * getting `GITHUB_TOKEN`. `use` keeps apart two uses of one server.
 */
export function variablePrefix(launch: Launch, use = ""): string {
  const server = identifyServer(launch);
  return `${labelOf(server)}_${tagOf(server.key + use)}`.toUpperCase();
}

/** What to provide in place of the value of an environment variable or header. */
export function referenceFor(prefix: string, name: string): string {
  if (isMachineSetting(name)) return `\${${name}}`;
  return `\${${prefix}_${/^authorization$/i.test(name) ? "TOKEN" : name.replace(/\W/g, "_").toUpperCase()}}`;
}

function purposeOf(lead: string, following: string): string {
  if (following.startsWith("@")) return "PASSWORD";
  if (/(?:bearer|basic) $/i.test(lead)) return "TOKEN";
  const name = /([\w.-]+)[\\"' :=]*$/.exec(lead.slice(-128))?.[1] ?? "";
  if (/^[A-Z][A-Z0-9_]+$/.test(name)) return name;
  return secrecyOf(name) ? nameWords(name).join("_").toUpperCase() : "SECRET";
}

/** The same launch with a variable of its own for each redacted part. One database's password is not another's. */
export function withVariables(launch: Launch, use = ""): Launch {
  const { command, url = "" } = launch;
  if (!(command ?? [url]).some((text) => text.includes(REDACTED))) return command ? { command } : { url };
  const hosts = command?.flatMap((text) => text.match(namedHost) ?? []) ?? [];
  const prefix = variablePrefix(launch, use + hosts.join(" "));
  const counts = new Map<string, number>();
  function substitute(text: string, previous = ""): string {
    const [first = "", ...rest] = text.replaceAll(`:-${REDACTED}}`, "}").split(REDACTED);
    let lead = first || previous;
    let result = first;
    for (const following of rest) {
      const name = `${prefix}_${purposeOf(lead, following)}`;
      const count = (counts.get(name) ?? 0) + 1;
      counts.set(name, count);
      result += `\${${count > 1 ? `${name}_${count}` : name}}${following}`;
      lead = following;
    }
    return result;
  }
  return command
    ? { command: command.map((text, index) => substitute(text, command[index - 1])) }
    : { url: substitute(url) };
}
