import { expect, it } from "vitest";
import { doubtAbout, possibleServers } from "../certainty/index.ts";

it.each([
  ["dotenv --", "local:dotenv"],
  ["npx -y dotenv-cli@8.0.0 --", "npm:dotenv-cli"],
  ["env A=1 npx cross-env@10.1.0 B=1", "npm:cross-env"],
  ["direnv exec .", "local:direnv"],
  ["volta run", "local:volta"],
  ["nice", "local:nice"],
])("behind %s, no allow covers a server, and a deny of it or of %s does", (wrapper, key) => {
  const command = `${wrapper} npx -y b@1.0.0`.split(" ");
  expect(doubtAbout(command)).toMatch(/could run anything/);
  expect(possibleServers({ command }).map((each) => each.key)).toEqual(
    expect.arrayContaining([key, "npm:b"]),
  );
});
