import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { buffer } from "node:stream/consumers";
import { gunzipSync } from "node:zlib";
import { afterEach, describe, expect, it, onTestFinished, vi } from "vitest";
import { statePath } from "../state/directory.ts";
import { scratchState } from "../state/testing/scratch.ts";
import { checkServerAddress } from "./server-address.ts";
import { connect } from "./service.ts";
import { proxyFor, readSettings } from "./settings.ts";

type Reply = [status: number, body: unknown, headers?: Record<string, string>] | "silence";

const ok: Reply = [200, { ok: true }];
const busy = { error: { code: "busy", message: "Too busy." } };
const proofBody = { hash: "sha256:0", proof: { release: null, clients: [], hasGuard: false } };

/** Answers in turn, repeating the last reply. */
async function peer(replies: Reply[], patienceMs = 10_000) {
  const seen: { request: IncomingMessage; body: Buffer; at: number }[] = [];
  async function answer(request: IncomingMessage, response: ServerResponse) {
    seen.push({ request, body: await buffer(request), at: Date.now() });
    const reply = replies[seen.length - 1] ?? replies.at(-1) ?? "silence";
    if (reply === "silence") return;
    const [status, body, headers] = reply;
    response.writeHead(status, headers).end(typeof body === "string" ? body : JSON.stringify(body));
  }
  const server = createServer((request, response) => void answer(request, response));
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => server.close().closeAllConnections());
  const address = `http://127.0.0.1:${(server.address() as AddressInfo).port}/ambit/`;
  const service = await connect({
    server: address,
    credential: "key-a",
    settings: {},
    deadline: Date.now() + patienceMs,
  });
  return { seen, service, sendProof: () => service.call("PUT /device/proof", proofBody) };
}

afterEach(() => vi.unstubAllEnvs());

describe("calls", () => {
  it("keep the address's path, and gzip a large body", async () => {
    const { seen, service } = await peer([ok]);
    const usage = Array.from({ length: 50 }, () => ({
      account: "é",
      server: "s",
      tool: "t",
      calls: 1,
      lastUsedOn: "2027-01-01",
    }));
    await service.call("PUT /device/usage", { usage });
    expect(seen[0]?.request.url).toBe("/ambit/api/v1/device/usage");
    expect(seen[0]?.request.headers).toMatchObject({
      authorization: "Bearer key-a",
      "content-encoding": "gzip",
    });
    expect(JSON.parse(gunzipSync(seen[0]?.body ?? "").toString())).toEqual({ usage });
  });

  it("retry a failing service, and wait as long as it asks", async () => {
    const { seen, sendProof } = await peer([[502, "<html>"], [429, busy, { "retry-after": "1" }], ok]);
    await sendProof();
    expect((seen[2]?.at ?? 0) - (seen[1]?.at ?? 0)).toBeGreaterThanOrEqual(990);
  });

  it("give up at once when the wait would pass the deadline", async () => {
    const { seen, sendProof } = await peer([[503, busy, { "retry-after": "3600" }]]);
    await expect(sendProof()).rejects.toMatchObject({
      exitCode: 4,
      message: expect.stringContaining("Too busy."),
    });
    expect(seen).toHaveLength(1);
  });

  it("end at the deadline when the service says nothing", async () => {
    const { sendProof } = await peer(["silence"], 100);
    await expect(sendProof()).rejects.toThrow("did not answer in time");
  });

  it("do not repeat an enrolment that may have gone through", async () => {
    const { seen, service } = await peer([[504, "<html>"]]);
    await expect(
      service.call("POST /device/enroll", { hostname: "a", platform: "linux", token: "t" }),
    ).rejects.toThrow("504");
    expect(seen).toHaveLength(1);
  });

  it.each<[string, Reply, string, number]>([
    ["a redirect", [307, "", { location: "/elsewhere" }], "redirect", 4],
    ["a portal's page", [200, "<html>Bearer key-a</html>"], "not Ambit's (200)", 4],
    ["someone else's JSON", [200, { status: "blocked" }], "not Ambit's (200)", 4],
    ["a gateway's 401", [401, "<html>"], "not Ambit's (401)", 4],
    ["a revoked credential", [401, { error: { code: "revoked", message: "Revoked." } }], "Revoked.", 3],
  ])("name %s and go no further", async (_what, reply, words, exitCode) => {
    const { seen, sendProof } = await peer([reply]);
    const fault = await sendProof().catch((error) => error);
    expect(fault).toMatchObject({ exitCode, message: expect.stringContaining(words) });
    expect(fault.message).not.toContain("key-a");
    expect(seen).toHaveLength(1);
  });
});

describe("the server's address", () => {
  it.each(["http://localhost:1", "http://127.8.0.1", "http://[::1]:1", "https://ambit.example"])(
    "may be %s",
    (address) => {
      expect(checkServerAddress(`${address}/`)).toBe(address);
    },
  );

  it.each([
    "http://ambit.example",
    "http://127.0.0.1.ambit.example",
    "http://localhost.ambit.example",
    "http://localhost@ambit.example",
    "http://0.0.0.0",
    "https://ambit.example/?token=1",
    "ambit.example:443",
    "",
  ])("may not be %j", (address) => {
    expect(() => checkServerAddress(address)).toThrow(/address|Plain HTTP/);
  });
});

describe("the proxy", () => {
  it.each([
    ["", true],
    ["*", false],
    ["example.com", false],
    ["other.test, .EXAMPLE.com", false],
    ["*.example.com", false],
    ["ambit.example.com:443", false],
    ["ambit.example.com:8443", true],
    ["ample.com", true],
  ])("with the exemptions %j is used: %s", (noProxy, isUsed) => {
    const proxy = proxyFor(new URL("https://ambit.example.com"), { proxy: "proxy.test:3128", noProxy });
    expect(proxy?.href).toBe(isUsed ? "http://proxy.test:3128/" : undefined);
  });

  it("never sees plain HTTP", () => {
    expect(proxyFor(new URL("http://localhost"), { proxy: "proxy.test:3128" })).toBeUndefined();
  });

  it("comes from the option, then the file as people save it, then the variable", () => {
    const directory = scratchState();
    vi.stubEnv("https_proxy", "http://variable.test");
    expect(readSettings(directory).proxy).toBe("http://variable.test");
    const path = statePath(directory, "private", "config.json");
    writeFileSync(path, '\ufeff{\r\n// ours\r\n"proxy": "http://file.test",\r\n}', "utf16le");
    expect(readSettings(directory).proxy).toBe("http://file.test");
    expect(readSettings(directory, { proxy: "none" }).proxy).toBe("none");
    writeFileSync(path, '{"proxi": "http://file.test"}');
    expect(() => readSettings(directory)).toThrow('"proxi"');
  });
});
