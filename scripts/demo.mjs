import { build, install } from "./steps.mjs";

install();
build();
const { register } = await import("tsx/esm/api");
register();
await import("./demo/main.ts");
