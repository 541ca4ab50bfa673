// The sandbox runtime looks for these files beside its own, where a bundle has none. It would then run `npm` to
// search the home for them, and failing that leave Unix sockets open.
// oxlint-disable-next-line typescript/triple-slash-reference
/// <reference path="./embedded.d.ts" />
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
import { writePrivate } from "../folders.ts";

/** Written afresh on each start, so that nothing else can stand in for them. */
export function placeHelpers(folder: string): { applyPath: string; javaAgentJarPath: string } {
  return {
    applyPath: writePrivate(
      join(folder, "apply-seccomp"),
      process.arch === "arm64" ? seccompArm64 : seccompX64,
      0o700,
    ),
    javaAgentJarPath: writePrivate(join(folder, "proxy-agent.jar"), javaAgent),
  };
}
