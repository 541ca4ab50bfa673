import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { hostname } from "node:os";
import { limits, type Platform } from "@ambit/schema";
import { currentPlatform } from "../scan/host.ts";
import { askPowerShell } from "../state/windows.ts";

const serialReaders: Record<Platform, () => string | undefined> = {
  linux: () => readFileSync("/sys/class/dmi/id/product_serial", "utf8"),
  macos: () => {
    const listing = execFileSync("/usr/sbin/ioreg", ["-rd1", "-c", "IOPlatformExpertDevice"], {
      timeout: 10_000,
    });
    return /"IOPlatformSerialNumber" = "([^"]*)"/.exec(listing.toString())?.[1];
  },
  windows: () => askPowerShell("(Get-CimInstance Win32_BIOS).SerialNumber"),
};

function readSerial(platform: Platform): string | undefined {
  try {
    return serialReaders[platform]()?.trim().slice(0, limits.nameLength) || undefined;
  } catch {
    // Many virtual machines have none. It only helps to match the MDM's list, and is never the identity.
    return undefined;
  }
}

export function machineName(): string {
  return hostname().slice(0, limits.nameLength) || "unnamed";
}

export function describeMachine(): { hostname: string; platform: Platform; serial?: string } {
  const platform = currentPlatform();
  return { hostname: machineName(), platform, serial: readSerial(platform) };
}
