import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { endorseKey, generateSigningKey, isOlder, signRelease, textDigest, verifyRelease } from "./index.ts";

const [first, second, third, stranger] = [
  generateSigningKey(),
  generateSigningKey(),
  generateSigningKey(),
  generateSigningKey(),
];
const chain = [
  { publicKey: first.publicKey },
  { publicKey: second.publicKey, endorsement: endorseKey(first.privateKey, second.publicKey) },
  { publicKey: third.publicKey, endorsement: endorseKey(second.privateKey, third.publicKey) },
];
const payload = JSON.stringify({ format: 1, number: 7, group: "pilot", files: [] });
const statement = {
  deviceId: "device-a",
  group: "pilot",
  number: 7,
  effectiveAt: "2027-01-01T00:00:00.000Z",
  payloadDigest: textDigest(payload),
};
const signed = signRelease(payload, statement, { privateKey: third.privateKey, keys: chain });

describe("verifyRelease", () => {
  it.each([first, second, third])("follows rotations from any pinned key to the newest (%#)", (pinned) => {
    expect(verifyRelease(signed, pinned.publicKey)).toEqual({
      release: JSON.parse(payload),
      statement,
      publicKey: third.publicKey,
    });
  });

  it("refuses a retired key once its successor is pinned, however the chain is arranged", () => {
    for (const keys of [chain.slice(0, 1), chain.slice(0, 2), chain.slice(0, 2).reverse()]) {
      const forged = signRelease(payload, statement, { privateKey: first.privateKey, keys });
      expect(verifyRelease(forged, second.publicKey)).toHaveProperty("error");
    }
  });

  it("refuses a key that the pinned one did not endorse", () => {
    for (const endorsement of [undefined, "", endorseKey(stranger.privateKey, stranger.publicKey)]) {
      const keys = [{ publicKey: first.publicKey }, { publicKey: stranger.publicKey, endorsement }];
      const forged = signRelease(payload, statement, { privateKey: stranger.privateKey, keys });
      expect(verifyRelease(forged, first.publicKey)).toEqual({
        error: expect.stringContaining("pinned key"),
      });
    }
  });

  it("refuses another group's content under this group's statement", () => {
    const mixed = signRelease(payload, { ...statement, group: "default" }, { ...third, keys: chain });
    expect(verifyRelease(mixed, first.publicKey)).toEqual({
      error: expect.stringContaining("another group"),
    });
  });

  it("refuses any change to the payload or statement, and any other signature", () => {
    const field = fc.constantFrom("payload", "statement", "signature");
    fc.assert(
      fc.property(field, fc.nat(60), fc.stringMatching(/^[A-Za-z]{1,4}$/), (name, at, inserted) => {
        const altered = { ...signed, [name]: signed[name].slice(0, at) + inserted + signed[name].slice(at) };
        expect(verifyRelease(altered, third.publicKey)).toHaveProperty("error");
      }),
      { seed: 1, numRuns: 100 },
    );
  });

  it("refuses, without throwing, a pin that is not a key", () => {
    expect(verifyRelease({ ...signed, keys: [{ publicKey: "junk" }] }, "junk")).toHaveProperty("error");
  });
});

it("orders releases by when they took effect, then by number", () => {
  expect(isOlder({ ...statement, number: 9, effectiveAt: "2027-01-01T00:30:00+01:00" }, statement)).toBe(
    true,
  );
  expect(isOlder({ ...statement, number: 2, effectiveAt: "2027-01-02T00:00:00Z" }, statement)).toBe(false);
  expect(isOlder({ ...statement, number: 6 }, statement)).toBe(true);
  expect(isOlder(statement, statement)).toBe(false);
});
