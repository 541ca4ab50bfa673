// The sandbox runtime looks for these files beside its own, where a bundle has none. It would then run `npm` to
// search the home for them, and failing that leave Unix sockets open.
// oxlint-disable-next-line typescript/triple-slash-reference
/// <reference path="./embedded.d.ts" />
import { mkdirSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import javaAgent from "@anthropic-ai/sandbox-runtime/vendor/java-proxy-agent/srt-proxy-agent.jar" with {
  type: "bytes",
};
import seccompArm64 from "@anthropic-ai/sandbox-runtime/vendor/seccomp/arm64/apply-seccomp" with {
  type: "bytes",
};
import seccompX64 from "@anthropic-ai/sandbox-runtime/vendor/seccomp/x64/apply-seccomp" with {
  type: "bytes",
};
import { PRIVATE_FOLDER } from "../folders.ts";

function place(path: string, bytes: Uint8Array): string {
  writeFileSync(`${path}.${process.pid}`, bytes, { mode: 0o700 });
  renameSync(`${path}.${process.pid}`, path);
  return path;
}

/** Written afresh on each start, so that nothing else can stand in for them. */
export function placeHelpers(folder: string): { applyPath: string; javaAgentJarPath: string } {
  mkdirSync(folder, PRIVATE_FOLDER);
  return {
    applyPath: place(join(folder, "apply-seccomp"), process.arch === "arm64" ? seccompArm64 : seccompX64),
    javaAgentJarPath: place(join(folder, "proxy-agent.jar"), javaAgent),
  };
}
