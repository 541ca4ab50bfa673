import type { Device } from "@ambit/schema";
import { Group } from "@mantine/core";
import type { ReactNode } from "react";
import { Badge, State } from "../kit/badge.tsx";

export function DeviceStatus({ device }: { device: Pick<Device, "status" | "partial"> }): ReactNode {
  return (
    <Group gap={4}>
      <State is={device.status} />
      {device.partial && <Badge tone="warn">Partly scanned</Badge>}
    </Group>
  );
}
