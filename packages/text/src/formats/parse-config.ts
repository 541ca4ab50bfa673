import { parseJson } from "./parse-json.ts";
import { MAX_NESTING, type ParseResult, tooDeep } from "./parse-result.ts";
import { parseToml } from "./parse-toml.ts";
import { parseYaml } from "./parse-yaml.ts";

const parsers = {
  json: parseJson,
  toml: parseToml,
  yaml: parseYaml,
  "strict-yaml": (text: string) => parseYaml(text, { isStrict: true }),
};
export type ConfigFormat = keyof typeof parsers;

/** Never throws on any text. A value that it returns is shallow enough to recurse over. */
export function parseConfig(text: string, format: ConfigFormat): ParseResult {
  try {
    const result = parsers[format](text);
    return "value" in result && isDeeperThan(MAX_NESTING, result.value) ? tooDeep : result;
  } catch (error) {
    // The parsers recurse, so extreme nesting overflows the stack.
    if (error instanceof RangeError) return tooDeep;
    throw error;
  }
}

function isDeeperThan(levels: number, value: unknown): boolean {
  if (typeof value !== "object" || value === null) return false;
  if (levels === 0) return true;
  if (Array.isArray(value)) {
    // A call for each item takes three times as long on a policy's lists of words.
    for (let index = 0; index < value.length; index++) {
      if (typeof value[index] === "object" && isDeeperThan(levels - 1, value[index])) return true;
    }
    return false;
  }
  for (const key in value) {
    const member = (value as Record<string, unknown>)[key];
    if (typeof member === "object" && isDeeperThan(levels - 1, member)) return true;
  }
  return false;
}
