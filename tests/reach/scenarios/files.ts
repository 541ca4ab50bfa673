import { mkdirSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";

export function write(path: string, content: unknown) {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, typeof content === "string" ? content : JSON.stringify(content));
}
