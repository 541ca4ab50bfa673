import { exitCodes } from "../cli/command.ts";

/** Of `enroll`, `sync` and `install`, which never use 1: it makes Intune run a remediation. */
export const deviceExitCodes = {
  ...exitCodes,
  notEnrolled: 3,
  serviceFailed: 4,
  releaseRefused: 5,
  notDelivered: 6,
  busy: 7,
} as const;
