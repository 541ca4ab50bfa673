import { build, install } from "./steps.mjs";

install();
build();
await import("../apps/api/bin/ambit-server.js");
