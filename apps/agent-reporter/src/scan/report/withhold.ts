import { withholdValues } from "@ambit/launch/withholding";
import type { AccountReport, DeviceRelease } from "@ambit/schema";

/** Withholds what may be a secret, except where the device's rules spell it out. Most scans need no release. */
export async function withholdUnreleased(
  report: AccountReport,
  secrets: string[],
  heldRelease: () => Promise<DeviceRelease | undefined>,
): Promise<AccountReport> {
  const withheld = withholdValues(report, { secrets, released: [] });
  if (withheld.servers.every((server, index) => server === report.servers[index])) return withheld;
  const rules = (await heldRelease())?.rules ?? [];
  const released = rules.map(({ serverCommand, serverUrl }) => ({ command: serverCommand, url: serverUrl }));
  return withholdValues(report, { secrets, released });
}
