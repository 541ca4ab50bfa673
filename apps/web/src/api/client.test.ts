import { afterEach, expect, test, vi } from "vitest";
import { request, setCsrfToken, urlOf } from "./client.ts";

afterEach(() => {
  vi.unstubAllGlobals();
  setCsrfToken("");
});

test("parameters stay text in the path and the query", () => {
  expect(urlOf("DELETE /advisories/:id", { params: { id: "../users?x=$&#" } })).toBe(
    "/api/v1/advisories/..%2Fusers%3Fx%3D%24%26%23",
  );
  expect(urlOf("GET /servers", { query: { q: "a&b=c", group: undefined, kind: "" } }, ".csv")).toBe(
    "/api/v1/servers.csv?q=a%26b%3Dc",
  );
});

test("a change carries the CSRF token, and a read does not", async () => {
  const tokens: (string | null)[] = [];
  vi.stubGlobal("fetch", async (_: string, { headers }: { headers: Headers }) => {
    tokens.push(headers.get("x-csrf-token"));
    return Response.json({});
  });
  setCsrfToken("from-the-session");
  await request("GET /settings");
  await request("PATCH /settings", { body: {} });
  expect(tokens).toEqual([null, "from-the-session"]);
});

test.each([
  [
    "the service's error",
    async () => Response.json({ error: { code: "duplicate-rule", message: "It exists." } }, { status: 409 }),
    "It exists.",
  ],
  ["a proxy's page", async () => new Response("<html>Bad gateway</html>", { status: 502 }), "status 502"],
  ["a proxy's JSON", async () => Response.json({ error: "forbidden" }, { status: 403 }), "status 403"],
  ["no answer", () => Promise.reject(new TypeError("Failed to fetch")), "cannot be reached"],
])("%s becomes a message for people", async (_, answer, message) => {
  vi.stubGlobal("fetch", answer);
  await expect(request("GET /settings")).rejects.toThrow(message);
});
