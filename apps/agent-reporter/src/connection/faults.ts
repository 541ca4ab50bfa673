import { errorCode, UserError } from "../cli/user-error.ts";
import { deviceExitCodes } from "../state/exit-codes.ts";

interface FaultFacts {
  /** The API's own code, when the API itself answered. */
  apiCode?: string;
  apiStatus?: number;
  /** `unsent` is known not to have been acted on; `maybe` could have been. */
  retry?: "unsent" | "maybe";
  retryAfterMs?: number;
  exitCode?: number;
  cause?: unknown;
}

/** An exchange with the service that did not succeed. */
export class ServiceFault extends UserError {
  readonly facts: FaultFacts;

  constructor(message: string, nextStep: string | undefined, facts: FaultFacts = {}) {
    super(message, nextStep, {
      exitCode: facts.exitCode ?? deviceExitCodes.serviceFailed,
      cause: facts.cause,
    });
    this.facts = facts;
  }
}

const UNTRUSTED: [string, string] = [
  "has a TLS certificate from an authority that is not trusted",
  "If you use a private CA or TLS inspection, give its certificate with `ambit enroll --ca-file FILE`.",
];
const NO_HANDSHAKE: [string, string] = [
  "did not complete a TLS handshake",
  "Check that this port serves HTTPS.",
];
const CHECK_CLOCK = "Check this machine's clock, then the certificate's dates.";

/** Trying again would not help with these. */
const tlsFaults: Record<string, [string, string]> = {
  DEPTH_ZERO_SELF_SIGNED_CERT: UNTRUSTED,
  SELF_SIGNED_CERT_IN_CHAIN: UNTRUSTED,
  UNABLE_TO_GET_ISSUER_CERT: UNTRUSTED,
  UNABLE_TO_GET_ISSUER_CERT_LOCALLY: UNTRUSTED,
  UNABLE_TO_VERIFY_LEAF_SIGNATURE: UNTRUSTED,
  CERT_SIGNATURE_FAILURE: UNTRUSTED,
  CERT_HAS_EXPIRED: ["has an expired TLS certificate", CHECK_CLOCK],
  CERT_NOT_YET_VALID: ["has a TLS certificate that is not valid yet", CHECK_CLOCK],
  ERR_TLS_CERT_ALTNAME_INVALID: [
    "has a TLS certificate for another name",
    "Use the name on the certificate, or add this name to it.",
  ],
  EPROTO: NO_HANDSHAKE,
  ERR_SSL_WRONG_VERSION_NUMBER: NO_HANDSHAKE,
};

const neverConnected: Record<string, string> = {
  ECONNREFUSED: "the connection was refused",
  ENOTFOUND: "the name does not resolve",
  EAI_AGAIN: "the name does not resolve",
  ENETUNREACH: "there is no route",
  EHOSTUNREACH: "there is no route",
};

/** `peer` names the service, and the proxy if there is one. */
export function networkFault(cause: unknown, peer: string, timedOut: boolean): ServiceFault {
  const code = errorCode(cause) ?? (cause as Error).message;
  const tls = tlsFaults[code];
  if (tls) return new ServiceFault(`${peer} ${tls[0]} (${code}).`, tls[1], { cause });
  const reason = timedOut ? "it did not answer in time" : (neverConnected[code] ?? code);
  return new ServiceFault(
    `Cannot reach ${peer}: ${reason}.`,
    "Check the network, the proxy and that the service is running.",
    { cause, retry: code in neverConnected ? "unsent" : "maybe" },
  );
}
