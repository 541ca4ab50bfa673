// Stores this version's database, backup and reporter state for the upgrade tests. Run it once for each release:
//   npx tsx tests/extended/testing/store-fixture.ts
import { execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import manifest from "../../../package.json" with { type: "json" };
import { runServerCommand, startService } from "../../support/service.ts";
import { fillOrganisation } from "./organisation.ts";

const folder = mkdtempSync(join(tmpdir(), "ambit-fixture-"));
const settings = { AMBIT_DATA_DIR: join(folder, "data") };
const service = await startService(settings);
await fillOrganisation(service, folder);
await service.stop();
await service.remove();
await runServerCommand(["backup", join(folder, "ambit.backup")], settings);

const fixtures = join(import.meta.dirname, "../fixtures/upgrade");
mkdirSync(fixtures, { recursive: true });
execFileSync("tar", [
  "-cJf",
  join(fixtures, `${manifest.version}.tar.xz`),
  "--exclude=lock.sock",
  "-C",
  folder,
  ".",
]);
rmSync(folder, { recursive: true });
