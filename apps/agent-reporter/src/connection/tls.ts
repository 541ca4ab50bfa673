import type { ClientRequest } from "node:http";
import { type RequestOptions, request } from "node:https";
import { checkServerIdentity, createSecureContext, rootCertificates } from "node:tls";
import { readCertificates, type Settings } from "./settings.ts";

/** A `request` that trusts the private CA as well as the public ones, and tunnels through the proxy. */
export async function secureRequests(
  server: URL,
  { caFile }: Settings,
  proxy: URL | undefined,
): Promise<(url: string, options: RequestOptions) => ClientRequest> {
  const trust = {
    // Stated, so that NODE_TLS_REJECT_UNAUTHORIZED cannot turn it off.
    rejectUnauthorized: true,
    secureContext: caFile
      ? createSecureContext({ ca: [...rootCertificates, readCertificates(caFile)] })
      : undefined,
  };
  if (!proxy) return (url, options) => request(url, { ...options, ...trust });

  const { HttpsProxyAgent } = await import("https-proxy-agent");
  const host = server.hostname.replace(/^\[|\]$/g, "");
  return (url, options) =>
    request(url, {
      ...options,
      ...trust,
      // An agent per request, since only its own signal can end the wait for a silent proxy.
      agent: new HttpsProxyAgent(proxy, { ...trust, signal: options.signal }),
      // In a tunnel to an IP address, Node would hold the certificate against the proxy's name.
      checkServerIdentity: (_name, certificate) => checkServerIdentity(host, certificate),
    });
}
