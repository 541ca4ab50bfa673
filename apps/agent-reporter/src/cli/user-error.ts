import { exitCodes } from "./command.ts";

/** A fault that the user can mend. It is printed without a stack, so neither text may hold a secret. */
export class UserError extends Error {
  readonly nextStep: string | undefined;
  readonly exitCode: number;

  constructor(message: string, nextStep?: string, options: { cause?: unknown; exitCode?: number } = {}) {
    super(message, { cause: options.cause });
    this.nextStep = nextStep;
    this.exitCode = options.exitCode ?? exitCodes.failure;
  }
}

/** The code of a system error, such as `ENOENT`. */
export function errorCode(error: unknown): string | undefined {
  return error instanceof Error && "code" in error && typeof error.code === "string" ? error.code : undefined;
}
