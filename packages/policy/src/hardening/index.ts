export { hardeningPresets } from "./presets.ts";
export { type HardeningSetting, hardeningSettings } from "./settings.ts";
export { untrustedContentSection } from "./untrusted-content.ts";
