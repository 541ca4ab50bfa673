/** Why a server may not or cannot start. Neither text may hold a secret. */
export class GuardError extends Error {
  readonly nextStep: string;

  constructor(message: string, nextStep: string) {
    super(message);
    this.nextStep = nextStep;
  }
}
