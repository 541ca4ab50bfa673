import { type IncomingHttpHeaders, type IncomingMessage, request } from "node:http";
import { gunzipSync, gzipSync } from "node:zlib";
import { version } from "../cli/version.ts";
import { networkFault, ServiceFault } from "./faults.ts";
import { proxyFor, type Settings } from "./settings.ts";

const MAX_ANSWER_BYTES = 64 * 1024 * 1024;
/** Below this, gzip's own header outweighs what it saves. */
const GZIP_FROM_BYTES = 1024;

interface Outgoing {
  method: string;
  url: string;
  credential?: string;
  json?: string;
  timeoutMs: number;
}

export interface Incoming {
  status: number;
  headers: IncomingHttpHeaders;
  text: string;
}

export interface Transport {
  /** The service, and the proxy if there is one, for messages. */
  peer: string;
  /** One attempt. It follows no redirect. */
  exchange(outgoing: Outgoing): Promise<Incoming>;
}

export async function openTransport(server: URL, settings: Settings): Promise<Transport> {
  const proxy = proxyFor(server, settings);
  const peer = proxy ? `${server.host} (through the proxy ${proxy.host})` : server.host;
  const tls = server.protocol === "https:" ? await import("./tls.ts") : undefined;
  const start = (await tls?.secureRequests(settings, proxy)) ?? request;

  async function exchange({ method, url, credential, json, timeoutMs }: Outgoing): Promise<Incoming> {
    const signal = AbortSignal.timeout(timeoutMs);
    const compress = json !== undefined && json.length >= GZIP_FROM_BYTES;
    const headers = {
      accept: "application/json",
      "accept-encoding": "gzip",
      "user-agent": `ambit/${version}`,
      ...(credential && { authorization: `Bearer ${credential}` }),
      ...(json && { "content-type": "application/json" }),
      ...(compress && { "content-encoding": "gzip" }),
    };
    try {
      const answer = await new Promise<IncomingMessage>((resolve, reject) => {
        const body = compress ? gzipSync(json) : json;
        start(url, { method, headers, signal }).on("response", resolve).on("error", reject).end(body);
      });
      return await readAnswer(answer);
    } catch (error) {
      throw error instanceof ServiceFault ? error : networkFault(error, peer, signal.aborted);
    }
  }
  return { peer, exchange };
}

async function readAnswer(answer: IncomingMessage): Promise<Incoming> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of answer as AsyncIterable<Buffer>) {
    size += chunk.length;
    if (size > MAX_ANSWER_BYTES)
      throw new ServiceFault("The answer is larger than 64 MB.", "Check the server's address.");
    chunks.push(chunk);
  }
  const { statusCode: status = 0, headers } = answer;
  const body = Buffer.concat(chunks);
  const plain =
    headers["content-encoding"] === "gzip" ? gunzipSync(body, { maxOutputLength: MAX_ANSWER_BYTES }) : body;
  return { status, headers, text: plain.toString() };
}
