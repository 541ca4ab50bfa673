import { DEFAULT_GROUP } from "@ambit/schema";
import { eq, sql } from "drizzle-orm";
import { devices } from "../../fleet/devices/tables.ts";
import { conflict, found } from "../../platform/errors.ts";
import type { DraftEdit } from "../../policy/groups/draft-edit.ts";
import { groups } from "../../policy/groups/tables.ts";
import { callPolicies } from "../../policy/guard/tables.ts";
import { rules } from "../../policy/rules/tables.ts";

export async function deleteGroup({ tx, audit }: DraftEdit, name: string): Promise<void> {
  if (name === DEFAULT_GROUP)
    throw conflict("group-in-use", "The default group cannot be deleted: new devices start in it.");
  // Taking the name out of a rule instead could leave none, which means every group.
  const uses = {
    devices: await tx.$count(devices, eq(devices.groupName, name)),
    rules: await tx.$count(rules, sql`${rules.rule}->'groups' ? ${name}`),
    "call policies": await tx.$count(callPolicies, sql`${callPolicies.policy}->'groups' ? ${name}`),
  };
  const remaining = Object.entries(uses).filter(([, count]) => count > 0);
  if (remaining.length > 0) {
    const list = remaining.map(([kind, count]) => `${kind} (${count})`).join(", ");
    throw conflict("group-in-use", `The group ${name} still has ${list}. Move or delete them first.`, uses);
  }
  found(await tx.delete(groups).where(eq(groups.name, name)).returning(), "group");
  audit("group.deleted", name);
}
