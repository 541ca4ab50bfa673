import type { ClientId } from "@ambit/schema";
import { type ConfigFormat, stringsAt, valueAt } from "@ambit/text/formats";
import type { Origin } from "../clients/client.ts";
import type { Places } from "../scan/places.ts";

/** One settings file. */
export interface Layer extends Origin {
  config: Record<string, unknown>;
}

/** A client's settings files, each list weakest first. */
export interface Layers {
  account: Layer[];
  projects: Layer[];
  managed: Layer[];
  /** Where a person would change a default. */
  userPath: string;
  /** Why the disk cannot show the effective settings. */
  doubt?: string;
}

/** A value, and the file that sets it. */
export interface Setting<Value = unknown> {
  value: Value;
  path: string;
}

interface SettingsFile extends Origin {
  /** Top-level keys that hold no setting, and may be very large. */
  without?: string[];
}

export function readLayers(
  places: Places,
  client: ClientId,
  format: ConfigFormat,
  origins: Record<"account" | "projects" | "managed", SettingsFile[]>,
): Layers {
  const { files } = places;
  const read = (list: SettingsFile[]): Layer[] =>
    list.flatMap(({ without, ...origin }) => {
      const config = without
        ? files.readExcerpt(origin.path, format, without, { client })
        : files.readConfig(origin.path, format, { client });
      return config ? [{ ...origin, config }] : [];
    });
  const account = read(origins.account);
  const managed = read(origins.managed);
  const everywhere = new Set(
    [...origins.account, ...origins.managed].map(({ path }) => files.portable(path)),
  );
  const unread = files.sources.find(
    ({ path, status }) => status !== "read" && status !== "absent" && everywhere.has(path),
  );
  return {
    account,
    managed,
    // The home can be a project too, and its files must not count twice.
    projects: read(origins.projects.filter(({ path }) => !everywhere.has(files.portable(path)))),
    userPath: origins.account.findLast(({ scope }) => scope === "user")?.path ?? places.home,
    doubt: unread && `${unread.path} could not be read.`,
  };
}

/** The settings in force in one project, or outside all of them. */
export class Settings {
  readonly layers: Layer[];
  readonly project: string | undefined;
  readonly #userPath: string;

  constructor(all: Layers, projectLayers: Layer[] = []) {
    this.layers = [...all.account, ...projectLayers, ...all.managed];
    this.project = projectLayers[0]?.project;
    this.#userPath = all.userPath;
  }

  /** The strongest file's value. Unset, it points at the account's own file. */
  get(...keys: string[]): Setting {
    const layer = this.layers.findLast(({ config }) => valueAt(config, ...keys) !== undefined);
    return { value: valueAt(layer?.config, ...keys), path: layer?.path ?? this.#userPath };
  }

  /** Lists are joined across files. */
  list(...keys: string[]): Setting<string>[] {
    return this.layers.flatMap(({ config, path }) =>
      stringsAt(config, ...keys).map((value) => ({ value, path })),
    );
  }

  isManagedOn(...keys: string[]): boolean {
    return this.layers.some(({ scope, config }) => scope === "managed" && valueAt(config, ...keys) === true);
  }
}

/** By project; the account's own settings are under `undefined`. */
export function settingsByProject(all: Layers): Map<string | undefined, Settings> {
  const layers = new Map<string | undefined, Layer[]>([[undefined, []]]);
  for (const layer of all.projects) layers.set(layer.project, [...(layers.get(layer.project) ?? []), layer]);
  return new Map([...layers].map(([project, own]) => [project, new Settings(all, own)]));
}
