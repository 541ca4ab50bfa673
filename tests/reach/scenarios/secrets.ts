import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { gunzipSync } from "node:zlib";
import { plantSecret, secretPositions } from "@ambit/policy/redaction/testing";
import { exits, run, type Steps } from "../../device/testing/world.ts";
import { write } from "./files.ts";

const planted = secretPositions.flatMap((position, index) =>
  [1, 2, 3, 4, 5, 6].map((round) => plantSecret(position, index * 7 + round)),
);

export const steps: Steps = {
  async "no planted secret reaches the upload, the database or the logs"({
    root,
    service,
    createDevice,
    folder,
  }) {
    const device = createDevice();
    await exits(0, device.enroll());
    // One home takes them all: each file of a project is read as the account's own would be.
    const home = folder();
    for (const [index, { files }] of planted.entries()) {
      for (const [path, text] of Object.entries(files)) {
        write(join(home, `app-${index}`, path.replace(".claude.json", ".mcp.json")), text);
        write(join(home, path), text);
      }
    }
    const upload = await device.ambit(["scan", "--home", home, "--json"]);
    const summary = await device.ambit(["scan", "--home", home]);
    const sync = await exits(0, device.ambit(["sync", "--home", home]));
    await service.stop();
    const backup = join(root, "rows.backup");
    await exits(0, run(["ambit-server", "backup", backup], { AMBIT_DATA_DIR: service.dataDirectory }));
    const database = gunzipSync(readFileSync(backup)).toString();
    assert.match(database, /--api-key=<redacted>/);

    const places = { upload, summary, sync, database, logs: service.output() };
    for (const [place, content] of Object.entries(places)) {
      const text = JSON.stringify(content);
      const leaked = planted.filter(({ secret }) => text.includes(secret.slice(-10)));
      assert.deepEqual(
        leaked.map(({ position }) => position),
        [],
        place,
      );
    }
  },
};
