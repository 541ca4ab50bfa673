import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { onTestFinished, vi } from "vitest";

/** The service's proxy until the test ends. It refuses each tunnel, and gives the hosts that were asked for. */
export async function refusingProxy() {
  const tunnels: string[] = [];
  const server = createServer().on("connect", (request, client) => {
    tunnels.push(request.url ?? "");
    client.end("HTTP/1.1 403 Forbidden\r\nContent-Length: 0\r\n\r\n");
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const address = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  vi.stubEnv("https_proxy", address);
  vi.stubEnv("no_proxy", "");
  onTestFinished(() => {
    vi.unstubAllEnvs();
    server.close();
  });
  return tunnels;
}
