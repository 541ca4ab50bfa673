import type { Platform } from "@ambit/schema";
import { DEFAULT_PORTS, isEveryPath, portGlob, type UrlPattern } from "../rules/url-pattern.ts";
import { isHomeVariable, splitVariables } from "../rules/variables.ts";

// Clients match these against a whole value, with engines that have no look-around.

const USUAL_HOMES: Record<Platform, string> = {
  macos: "/Users/[^/.][^/]*",
  linux: "(?:/home/[^/.][^/]*|/root)",
  windows: String.raw`[A-Za-z]:\\Users\\[^\\/.][^\\/]*`,
};

/** Neither `@` nor a separator, so that a wildcard cannot reach past the host. */
const ANY_HOST_TEXT = "[a-z0-9._-]*";
/** No `..` in any spelling: the text is matched as written, and `/allowed/../other` leads elsewhere. */
const ANY_PATH_TEXT = String.raw`(?:\.?(?:[^.%\\\x00-\x20]|%[013-9a-fA-F]|%2[0-9a-dfA-DF]))*`;

export function escapeRegex(text: string): string {
  return text.replace(/[\\^$.|?*+()[\]{}]/g, "\\$&");
}

/** The home is any account's in the platform's usual place, and another variable is any text. */
export function argumentRegex(argument: string, platform: Platform): string {
  return splitVariables(argument)
    .map((piece) => {
      if (typeof piece === "string") return escapeRegex(piece);
      return isHomeVariable(piece.name) ? USUAL_HOMES[platform] : "(?s:.*)";
    })
    .join("");
}

export function urlRegex(pattern: UrlPattern): string {
  const origin = `${globRegex(pattern.scheme, "[a-z]+")}://${globRegex(pattern.host, ANY_HOST_TEXT)}`;
  const path = isEveryPath(pattern.path) ? "(?:[/?].*)?" : globRegex(pattern.path, ANY_PATH_TEXT);
  return `(?i:${origin})${portRegex(pattern)}${path}`;
}

function portRegex(pattern: UrlPattern): string {
  const port = portGlob(pattern);
  if (port === "*") return "(?::[0-9]+)?";
  if (port !== "") return `:${globRegex(port, "[0-9]*")}`;
  return DEFAULT_PORTS.has(pattern.scheme) ? `(?::${DEFAULT_PORTS.get(pattern.scheme)})?` : "";
}

function globRegex(glob: string, wildcard: string): string {
  return glob.split(/\*+/).map(escapeRegex).join(wildcard);
}
