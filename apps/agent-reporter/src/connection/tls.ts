import { existsSync, readFileSync } from "node:fs";
import type { ClientRequest } from "node:http";
import { type RequestOptions, request } from "node:https";
import tls from "node:tls";
import { readCertificates, type Settings } from "./settings.ts";

const LINUX_BUNDLES = ["/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt"];

/** Where an MDM puts the company's CA. Before 22.15, Node cannot read the store of macOS or Windows. */
function systemCertificates(): string[] {
  const { getCACertificates } = tls as { getCACertificates?: (kind: "system") => string[] };
  if (getCACertificates) return getCACertificates("system");
  const bundle = LINUX_BUNDLES.find(existsSync);
  return bundle ? [readFileSync(bundle, "utf8")] : [];
}

/** A `request` that trusts the system's and the private CA as well as the public ones, and tunnels through the proxy. */
export async function secureRequests(
  { caFile }: Settings,
  proxy: URL | undefined,
): Promise<(url: string, options: RequestOptions) => ClientRequest> {
  const ca = [
    ...tls.rootCertificates,
    ...systemCertificates(),
    ...(caFile ? [readCertificates(caFile)] : []),
  ];
  const trust = {
    // Stated, so that NODE_TLS_REJECT_UNAUTHORIZED cannot turn it off.
    rejectUnauthorized: true,
    secureContext: tls.createSecureContext({ ca }),
  };
  if (!proxy) return (url, options) => request(url, { ...options, ...trust });

  const { requestThrough } = await import("./tunnel.ts");
  return (url, options) => requestThrough(proxy, url, { ...options, ...trust });
}
