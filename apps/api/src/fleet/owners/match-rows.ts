// Which device each row of an owners' list means. Where that is in doubt, the row is left out and said to be.

import { type OwnerImport, ownerSchema } from "@ambit/schema";
import { groupBy } from "../../platform/group-by.ts";
import type { devices } from "../devices/tables.ts";
import type { OwnerRow } from "./read-csv.ts";

type KnownDevice = Pick<
  typeof devices.$inferSelect,
  "hostname" | "serial" | "owner" | "enrolledAt" | "lastSeenAt"
>;

export interface Matches<Device> {
  wanted: Map<Device, { owner?: string; group?: string }>;
  problems: OwnerImport["problems"];
}

/** What firmware and MDMs write when there is no serial number. */
const NO_SERIAL =
  /^(?:0*|-|none|unknown|n\/a|default string|to be filled by o\.e\.m\.|system serial number|not (?:specified|applicable|available))$/;

function serialOf({ serial }: { serial?: string | null }): string | undefined {
  // Intune leaves out the spaces that a virtual machine's firmware has.
  const written = (serial ?? "").toLowerCase();
  return NO_SERIAL.test(written) ? undefined : written.replace(/\s/g, "");
}

/** An MDM often knows a machine without the `.local` or the domain that the machine itself adds, or the other way round. */
function isSameHost(one: string, other: string): boolean {
  const [shorter = "", longer = ""] = [one, other].sort((first, second) => first.length - second.length);
  return `${longer}.`.toLowerCase().startsWith(`${shorter}.`.toLowerCase());
}

function shortName(hostname: string): string {
  return hostname.toLowerCase().split(".", 1)[0] ?? "";
}

/** One machine that enrolled twice is two devices with the same serial number and name. */
function areOneMachine([first, ...rest]: KnownDevice[]): boolean {
  const serial = first && serialOf(first);
  return rest.every((device) => serial && serialOf(device) === serial && device.hostname === first?.hostname);
}

/** What a machine was before it was wiped stays its former owner's, along with its history. */
function isFormerOwners(device: KnownDevice, machine: KnownDevice[]): boolean {
  const lastHeardAt = device.lastSeenAt ?? device.enrolledAt;
  return device.owner !== null && machine.some((other) => other !== device && other.enrolledAt > lastHeardAt);
}

function createFinder<Device extends KnownDevice>(known: Device[]): (row: OwnerRow) => Device[] {
  const bySerial = groupBy(known, serialOf);
  const byName = groupBy(known, ({ hostname }) => shortName(hostname));
  return (row) => {
    const { hostname } = row;
    const serial = serialOf(row);
    const numbered = (serial && bySerial.get(serial)) || [];
    if (hostname === undefined || numbered.length === 1) return numbered;
    const named = (byName.get(shortName(hostname)) ?? []).filter((device) =>
      isSameHost(device.hostname, hostname),
    );
    if (numbered.length > 0) {
      const both = named.filter((device) => serialOf(device) === serial);
      return both.length > 0 ? both : numbered;
    }
    // With another serial number it is another machine, though many are called MacBook-Pro.
    return named.filter((device) => !serial || !serialOf(device));
  };
}

/** Also from `Name <address>`, and from a link. */
function addressIn(cell: string): string | undefined {
  return ownerSchema.safeParse(/^[^<>@]*<([^<>]*)>$/.exec(cell)?.[1] ?? cell.replace(/^mailto:/i, "")).data;
}

export function matchRows<Device extends KnownDevice>(
  rows: OwnerRow[],
  known: Device[],
  groups: Set<string>,
): Matches<Device> {
  const find = createFinder(known);
  const problems: Matches<Device>["problems"] = [];
  function skip({ line, serial, hostname }: OwnerRow, problem: string): [] {
    problems.push({ line, device: [hostname, serial].filter(Boolean).join(", "), problem });
    return [];
  }

  const claims = rows.flatMap((row) => {
    const owner = row.owner && addressIn(row.owner);
    const group = row.group?.toLowerCase();
    const found = find(row);
    if (found.length === 0) return skip(row, "No enrolled device matches.");
    if (!areOneMachine(found))
      return skip(row, `${found.length} devices match. Set the owner on the right one's page.`);
    if (row.owner && !owner) return skip(row, `"${row.owner}" is not one email address.`);
    if (group && !groups.has(group))
      return skip(row, `There is no group "${row.group}". Create it, or leave the column out.`);
    if (!owner && !group) return skip(row, "It names no owner.");
    return found.flatMap((device) => (isFormerOwners(device, found) ? [] : { device, row, owner, group }));
  });

  const wanted: Matches<Device>["wanted"] = new Map();
  const disputed = new Set<OwnerRow>();
  for (const [device, said] of groupBy(claims, (claim) => claim.device)) {
    const owners = new Set(said.flatMap(({ owner }) => owner ?? []));
    const targets = new Set(said.flatMap(({ group }) => group ?? []));
    if (owners.size > 1 || targets.size > 1) for (const { row } of said) disputed.add(row);
    else wanted.set(device, { owner: [...owners][0], group: [...targets][0] });
  }
  for (const row of disputed)
    skip(row, "Another row gives this device another owner or group. Keep one of them.");
  return { wanted, problems: problems.sort((one, other) => one.line - other.line) };
}
