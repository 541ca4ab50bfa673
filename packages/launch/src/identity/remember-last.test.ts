import fc from "fast-check";
import { expect, test } from "vitest";
import { doubtAbout } from "../certainty/doubts.ts";
import { possibleServers } from "../certainty/possible-servers.ts";
import { identifyServer } from "./identify.ts";

const commands = [
  ["node", "server.js"],
  ["npx", "-y", "notes@1.2.0"],
  ["/opt/local/app/npx", "notes@1.2.0"],
];
const launches = fc.record({
  command: fc.constantFrom(...commands),
  project: fc.constantFrom(undefined, "${HOME}/code/a", "${HOME}/code/b", "/opt/local/app"),
});

function answersFor(launch: { command: string[]; project?: string }) {
  return [identifyServer(launch), possibleServers(launch), doubtAbout(launch.command, launch.project)];
}

test("what a launch may run does not depend on what was asked before", () => {
  fc.assert(
    fc.property(fc.array(launches), (asked) => {
      const afresh = asked.map((launch) => answersFor({ ...launch, command: [...launch.command] }));
      expect(asked.map(answersFor)).toEqual(afresh);
    }),
    { seed: 1 },
  );
});
