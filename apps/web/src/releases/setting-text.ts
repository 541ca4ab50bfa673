import type { ToolPin } from "@ambit/schema";
import { shortDigest } from "../kit/format.ts";

function pinText({ tool, digests }: ToolPin): string {
  return `${tool} (${digests.map(shortDigest).join(", ")})`;
}

export function settingText(setting: string, value: unknown): string {
  if (value === undefined || value === null) return "not set";
  if (setting.startsWith("pins.")) return (value as ToolPin[]).map(pinText).join(", ");
  const items = [value].flat();
  return items.every((item) => typeof item === "string") ? items.join(", ") : JSON.stringify(value);
}
