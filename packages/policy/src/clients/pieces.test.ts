import fc from "fast-check";
import { expect, test } from "vitest";
import { jsonItem, jsonList, jsonMember, jsonObject, jsonText } from "./pieces.ts";

test("JSON joined from pieces is what JSON.stringify writes", () => {
  const values = fc.array(fc.jsonValue({ maxDepth: 3 }), { maxLength: 4 });
  fc.assert(
    fc.property(values, fc.string(), fc.jsonValue({ maxDepth: 3 }), (list, name, other) => {
      const members = list.map((value, index) => [`${name} ${index}`, value] as const);
      const joined = jsonText({
        list: jsonList(list.map((value) => jsonItem(value))),
        absent: undefined,
        table: jsonObject(members.map(([key, value]) => jsonMember(key, value))),
        other,
      });
      expect(joined).toBe(
        `${JSON.stringify({ list, table: Object.fromEntries(members), other }, undefined, 2)}\n`,
      );
    }),
    { seed: 5, numRuns: 200 },
  );
});
