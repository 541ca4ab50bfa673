import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer, type IncomingMessage, type Server, type ServerResponse } from "node:http";
import { createServer as createSecureServer } from "node:https";
import { type AddressInfo, connect } from "node:net";
import { join } from "node:path";
import { pipeline } from "node:stream";
import { buffer } from "node:stream/consumers";
import { gunzipSync } from "node:zlib";

export interface Answer {
  status: number;
  text: string;
}

/** Sees each of the service's answers, by a route such as `GET release`, and may replace it. */
export type Meddler = (route: string, answer: Answer) => Answer | undefined;

async function listen(server: Server) {
  await once(server.listen(0, "127.0.0.1"), "listening");
  return (server.address() as AddressInfo).port;
}

/** What stands between a device and the service: a load balancer on a good day. */
export async function startFront(serviceUrl: string, tls?: { key: Buffer; cert: Buffer }) {
  const front = {
    url: "",
    routes: [] as string[],
    /** The body of each request, decompressed. */
    bodies: [] as string[],
    lastRelease: "",
    meddle: undefined as Meddler | undefined,
  };
  async function relay(request: IncomingMessage, response: ServerResponse) {
    const route = `${request.method} ${request.url?.split("/").at(-1)}`;
    front.routes.push(route);
    const body = await buffer(request);
    front.bodies.push(String(request.headers["content-encoding"] === "gzip" ? gunzipSync(body) : body));
    const headers = ["authorization", "content-type", "content-encoding"].flatMap((name) =>
      request.headers[name] ? [[name, String(request.headers[name])] as [string, string]] : [],
    );
    const real = await fetch(`${serviceUrl}${request.url}`, {
      method: request.method,
      headers,
      body: body.length > 0 ? body : undefined,
    });
    const answer = { status: real.status, text: await real.text() };
    if (route === "GET release") front.lastRelease = answer.text;
    const { status, text } = front.meddle?.(route, answer) ?? answer;
    response.writeHead(status).end(text);
  }
  const handle = (request: IncomingMessage, response: ServerResponse) =>
    void relay(request, response).catch(() => response.destroy());
  const port = await listen(tls ? createSecureServer(tls, handle) : createServer(handle));
  front.url = `${tls ? "https" : "http"}://127.0.0.1:${port}`;
  return front;
}

/** A CONNECT proxy that wants a password, and leads every name to loopback. */
export async function startProxy(userAndPassword: string) {
  const tunnels: string[] = [];
  const server = createServer().on("connect", (request, client) => {
    if (request.headers["proxy-authorization"] !== `Basic ${btoa(userAndPassword)}`) {
      client.end("HTTP/1.1 407 Proxy Authentication Required\r\nContent-Length: 0\r\n\r\n");
      return;
    }
    tunnels.push(request.url ?? "");
    const upstream = connect(Number(request.url?.split(":").at(-1)), "127.0.0.1");
    client.write("HTTP/1.1 200 Connection established\r\n\r\n");
    pipeline(client, upstream, client, () => undefined);
  });
  return { host: `127.0.0.1:${await listen(server)}`, tunnels };
}

/** A new private CA, and a certificate from it for these subject alternative names. */
export function issueCertificate(folder: string, names: string) {
  function issue(name: string, ...options: string[]) {
    const key = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes", "-keyout", `${name}.key`];
    const argv = [
      "req",
      "-x509",
      "-config",
      "/dev/null",
      ...key,
      "-subj",
      `/CN=${name}`,
      "-out",
      `${name}.pem`,
      ...options,
    ];
    execFileSync("openssl", argv, { cwd: folder, stdio: "pipe" });
  }
  issue("ca", "-addext", "basicConstraints=critical,CA:true");
  issue("leaf", "-CA", "ca.pem", "-CAkey", "ca.key", "-addext", `subjectAltName=${names}`);
  const [key, cert] = [readFileSync(join(folder, "leaf.key")), readFileSync(join(folder, "leaf.pem"))];
  return { caFile: join(folder, "ca.pem"), key, cert };
}
