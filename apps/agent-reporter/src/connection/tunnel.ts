import type { ClientRequest } from "node:http";
import { type RequestOptions, request } from "node:https";
import { type ConnectionOptions, checkServerIdentity } from "node:tls";
import { HttpsProxyAgent } from "https-proxy-agent";

/** `options` carries the trust settings, which hold for an HTTPS proxy too. */
export function requestThrough(
  proxy: URL,
  url: string,
  options: RequestOptions & Pick<ConnectionOptions, "secureContext">,
): ClientRequest {
  const { signal, rejectUnauthorized, secureContext } = options;
  const host = new URL(url).hostname.replace(/^\[|\]$/g, "");
  return request(url, {
    ...options,
    // An agent per request, since only its own signal can end the wait for a silent proxy.
    agent: new HttpsProxyAgent(proxy, { signal, rejectUnauthorized, secureContext }),
    // In a tunnel to an IP address, Node would hold the certificate against the proxy's name.
    checkServerIdentity: (_name, certificate) => checkServerIdentity(host, certificate),
  });
}
