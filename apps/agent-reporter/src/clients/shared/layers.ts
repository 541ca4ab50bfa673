import { mergeRecords } from "@ambit/text/formats";
import type { Places } from "../../scan/places.ts";
import type { Definition } from "../client.ts";
import { define } from "./definition.ts";
import type { Dialect, Entry } from "./dialect.ts";
import { readServers, type ServerFile } from "./sources.ts";

/**
 * For clients that merge files key by key, so that a later file may hold only part of a server. Weakest file first.
 * A switch that `isPolicy` leaves the state alone: what policy does to a server is its verdict.
 */
export function readLayers(
  places: Places,
  dialect: Dialect,
  files: ServerFile[],
  isPolicy: (entry: Definition) => boolean = () => false,
): Definition[] {
  const definitions: Definition[] = [];
  const latest = new Map<string, Definition>();
  const keyOf = (name: string, project = ""): string => `${project}\0${name}`;

  for (const written of readServers(places, dialect, files)) {
    const { name, project, raw } = written;
    const base = latest.get(keyOf(name, project)) ?? latest.get(keyOf(name));
    if (isOnlySwitch(raw)) {
      if (base && base.state !== "unloadable" && base.project === project && !isPolicy(written)) {
        base.state = raw.enabled === false || raw.disabled === true ? "disabled" : "active";
      }
      continue;
    }
    const isPart = !written.command && !written.url;
    const definition =
      base && isPart ? define(dialect, written, name, mergeRecords([base.raw, raw], "replace")) : written;
    latest.set(keyOf(name, project), definition);
    definitions.push(definition);
  }
  return definitions;
}

function isOnlySwitch(entry: Entry): boolean {
  const keys = Object.keys(entry);
  return keys.length === 1 && (keys[0] === "enabled" || keys[0] === "disabled");
}
