import type { Agent, Dispatcher } from "undici";

/** Calls to `https` addresses go through HTTPS_PROXY, but for the hosts in NO_PROXY. The caller destroys it. */
export async function openOutbound(options: Agent.Options = {}): Promise<Dispatcher> {
  const { Agent, EnvHttpProxyAgent } = await import("undici");
  const hasProxy = process.env.https_proxy || process.env.HTTPS_PROXY;
  // The proxy agent prints a warning that it is experimental, so it is used only where there is a proxy.
  return hasProxy ? new EnvHttpProxyAgent({ ...options, httpProxy: "" }) : new Agent(options);
}
