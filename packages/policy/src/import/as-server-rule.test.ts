import { expect, test } from "vitest";
import { allow, deny } from "../release/testing/policies.ts";
import { asServerRules } from "./as-server-rule.ts";

test("a file's allow and deny of one version stay exact, and those of two versions do not", () => {
  const contested = [
    allow("https://notes.example/mcp?readonly=true"),
    deny("https://notes.example/mcp?readonly=false"),
    allow(["npx", "db@1.0.0", "--mode", "ro"]),
    deny(["npx", "db@1.0.0", "--mode", "rw"]),
  ];
  expect(
    asServerRules([...contested, allow(["npx", "mail@2.0.0"]), deny(["npx", "mail@1.0.0"])]),
  ).toMatchObject([
    ...contested,
    { action: "allow", server: "npm:mail", versions: "2.0.0" },
    { action: "deny", server: "npm:mail", versions: "1.0.0" },
  ]);
});

test.each([
  [allow(["npx", "-y", "notes@1.2.0"], { provide: false }), { server: "npm:notes", versions: "1.2.0" }],
  [deny(["uvx", "notes"]), { server: "pypi:notes", versions: undefined }],
  [allow("https://a.example/mcp", { provide: false }), { server: "url:https://a.example/mcp" }],
  [allow("https://*.a.example/*"), { serverUrl: "https://*.a.example/*" }],
  [deny("https://a.example"), { serverUrl: "https://a.example" }],
  [allow(["npx", "--registry", "https://r.example", "notes@1.2.0"]), { serverCommand: expect.any(Array) }],
])("imports %j as a server rule where that covers no less", (exact, expected) => {
  expect(asServerRules([exact])).toMatchObject([expected]);
});
