import { expect, test } from "vitest";
import { readPackageLaunch } from "./packages.ts";

test.each([
  ["env MODE=fast uvx notes==1.0.0", true],
  ["dotenv -e /srv/notes.env -- uvx notes==1.0.0", false],
  ["envchain notes npx -y notes@1.0.0", false],
  ["direnv exec /srv uvx notes==1.0.0", false],
])("for `%s` the guard starts the installed copy itself: %s", (line, expected) => {
  expect(readPackageLaunch(line.split(" ")) !== undefined).toBe(expected);
});
