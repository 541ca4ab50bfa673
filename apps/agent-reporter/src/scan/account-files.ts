import {
  closeSync,
  constants,
  type Dirent,
  fstatSync,
  openSync,
  readdirSync,
  readSync,
  type Stats,
} from "node:fs";
import type { ClientId, Platform, Source } from "@ambit/schema";
import { type ConfigFormat, decodeText, isRecord, parseConfig } from "@ambit/text/formats";
import { errorCode } from "../cli/user-error.ts";
import { HungPath, watchedCall } from "../watchdog/watched-call.ts";
import type { Account } from "./accounts.ts";
import { type BoundaryOptions, createBoundary, spellings } from "./boundary.ts";
import type { Excerpt, Excerpts } from "./excerpts.ts";
import { createLocator, normalised } from "./locator.ts";
import { homeAbbreviator } from "./paths.ts";

const MEGABYTE = 1024 * 1024;
const DEFAULT_MAX_BYTES = 8 * MEGABYTE;
/** As text, a larger chunk would get memory of its own from the system each time. */
const CHUNK_BYTES = 64 * 1024;
// Without O_NONBLOCK, opening a FIFO that was swapped in after the check would wait for ever.
const OPEN_FLAGS = constants.O_RDONLY | constants.O_NONBLOCK | constants.O_NOFOLLOW | constants.O_NOCTTY;

type Unread = Pick<Source, "status" | "detail" | "line" | "missed">;
const absent: Unread = { status: "absent" };
const hung = missed("It did not answer. It may be on a network mount that is down.");

/** For what the scan meant to read. What it skips on purpose does not make a device partly scanned. */
export function missed(detail: string): Unread {
  return { status: "skipped", detail, missed: true };
}

export interface ReadOptions {
  client?: ClientId;
  /** List the source even when it is absent. For user-level and system-level files. */
  expected?: boolean;
  /** It is not configuration, so list nothing, whatever happens. */
  unlisted?: boolean;
  /** Its client rewrites it all day, so a line number would make each report differ from the last. */
  isVolatile?: boolean;
  maxBytes?: number;
}

export interface AccountFilesOptions extends BoundaryOptions {
  /** As `Date.now()` counts. Nothing is read after it. */
  deadline?: number;
  excerpts?: Excerpts;
}

/**
 * The one way to read an account's files; use it inside `asAccount`. It never throws, opens only regular files,
 * keeps out of other homes, and lists each source with what became of it. Paths are absolute.
 */
export class AccountFiles {
  readonly account: Account;
  readonly platform: Platform;
  /** Writes the account's home as `${HOME}` or `${USERPROFILE}`. */
  readonly portable: (text: string) => string;
  /** Something was left out at the deadline or at a limit. */
  partial = false;
  readonly #deadline: number;
  readonly #excerpts: Excerpts | undefined;
  #boundary: BoundaryOptions;
  /** Why a path may not be read, if it may not. */
  refusal: (path: string) => string | undefined;
  readonly #locate = createLocator();
  readonly #sources = new Map<string, Source>();
  readonly #results = new Map<string, unknown>();
  readonly #texts = new Map<string, string>();
  readonly #looseJson = new Set<string>();
  readonly #configs = new Map<string, Record<string, unknown> | undefined>();

  constructor(account: Account, platform: Platform, options: AccountFilesOptions = {}) {
    this.account = account;
    this.platform = platform;
    this.portable = homeAbbreviator(spellings(account.home), platform);
    this.#deadline = options.deadline ?? Number.POSITIVE_INFINITY;
    this.#excerpts = options.excerpts;
    this.#boundary = options;
    this.refusal = createBoundary(account.home, platform, options);
  }

  /** Adds to `allowedFolders`. */
  allow(folders: string[]): void {
    this.#boundary = {
      ...this.#boundary,
      allowedFolders: [...(this.#boundary.allowedFolders ?? []), ...folders],
    };
    this.refusal = createBoundary(this.account.home, this.platform, this.#boundary);
  }

  get sources(): Source[] {
    return [...this.#sources.values()];
  }

  /** Lists a source, in place of what was said of that path before. */
  note(path: string, outcome: Unread, client?: ClientId): void {
    const known = this.#sources.get(path);
    if (known && outcome.status === "read" && known.status === "invalid") return;
    this.#sources.set(path, { path: this.portable(path), ...outcome, client: known?.client ?? client });
  }

  /** Remembers what was worked out from the disk, for as long as this reader lives. */
  once<Value>(key: string, compute: () => Value): Value {
    if (!this.#results.has(key)) this.#results.set(key, compute());
    return this.#results.get(key) as Value;
  }

  /** Ask before each step of long work. A yes marks the scan as partial. */
  outOfTime(): boolean {
    if (Date.now() < this.#deadline) return false;
    this.stopEarly(this.account.home, "The scan reached its deadline before it had read everything.");
    return true;
  }

  stopEarly(path: string, detail: string): void {
    this.partial = true;
    this.note(path, { status: "skipped", detail });
  }

  /** Follows links. Undefined where the path is absent or may not be read. */
  stat(path: string): Stats | undefined {
    return this.#attempt(path, { unlisted: true }, (_real, stats) => stats);
  }

  realPath(path: string, options: ReadOptions = { unlisted: true }): string | undefined {
    return this.#attempt(path, options, (real) => real);
  }

  /** A folder's entries by name. One that cannot be read is listed as a source. */
  list(path: string, options: ReadOptions = {}): Dirent[] {
    const entries = this.#attempt(path, options, (real, stats) =>
      stats.isDirectory() ? entriesOf(real) : [],
    );
    return entries ?? [];
  }

  /** `list`, without resolving the path again: for an entry of a listed folder that is itself no link. */
  listSubfolder(path: string, options: ReadOptions = {}): Dirent[] {
    const detail = this.refusal(path);
    if (detail) return this.#giveUp(path, { status: "skipped", detail }, options) ?? [];
    try {
      return entriesOf(path);
    } catch (error) {
      return this.#fail(path, error, options) ?? [];
    }
  }

  readBytes(path: string, options: ReadOptions = {}): Buffer | undefined {
    return this.#withFile(path, options, options.maxBytes ?? DEFAULT_MAX_BYTES, (descriptor, size) => {
      const bytes = Buffer.allocUnsafe(size);
      let filled = 0;
      for (let count = -1; count !== 0 && filled < size; filled += count) {
        count = readSync(descriptor, bytes, filled, size - filled, null);
      }
      return bytes.subarray(0, filled);
    });
  }

  readText(path: string, options: ReadOptions = {}): string | undefined {
    const bytes = this.readBytes(path, options);
    return bytes && decodeText(bytes);
  }

  /** Streams a file of any size, reusing the buffer. True if it reached the end. */
  readChunks(path: string, consume: (chunk: Buffer) => void, options: ReadOptions = {}): boolean {
    const finished = this.#withFile(
      path,
      options,
      options.maxBytes ?? Number.POSITIVE_INFINITY,
      (descriptor, size) => {
        const buffer = Buffer.allocUnsafe(Math.min(size + 1, CHUNK_BYTES));
        while (!this.outOfTime()) {
          const count = watchedCall(path, () => readSync(descriptor, buffer));
          if (count === 0) return true;
          consume(buffer.subarray(0, count));
        }
        return false;
      },
    );
    return finished === true;
  }

  /** Parsed once, however often it is asked for. A file that does not parse is listed as `invalid`. */
  readConfig(
    path: string,
    format: ConfigFormat,
    options: ReadOptions = {},
  ): Record<string, unknown> | undefined {
    if (this.#configs.has(path)) return this.#configs.get(path);
    const text = this.readText(path, options);
    if (text === undefined) return undefined;
    const config = this.#parse(path, text, format, options);
    if (options.unlisted) return config;
    this.#configs.set(path, config);
    if (text.length < MEGABYTE && !options.isVolatile) this.#texts.set(path, text);
    return config;
  }

  /** A config without these top-level keys. It is always read, and parsed unless `excerpts` knows its text. */
  readExcerpt(
    path: string,
    format: ConfigFormat,
    without: string[],
    options: ReadOptions = {},
  ): Excerpt | undefined {
    const text = this.readText(path, options);
    if (text === undefined) return undefined;
    const make = (): Excerpt | undefined => {
      const config = this.#parse(path, text, format, options);
      return config && Object.fromEntries(Object.entries(config).filter(([key]) => !without.includes(key)));
    };
    return this.#excerpts ? this.#excerpts.of(text, [format, ...without], make) : make();
  }

  /** The text that `readConfig` parsed, unless it was very long or volatile. */
  configText(path: string): string | undefined {
    return this.#texts.get(path);
  }

  /** Whether `readConfig` had to pass over a comment or a trailing comma. */
  isLooseJson(path: string): boolean {
    return this.#looseJson.has(path);
  }

  #parse(
    path: string,
    text: string,
    format: ConfigFormat,
    options: ReadOptions,
  ): Record<string, unknown> | undefined {
    const parsed = parseConfig(text, format);
    if ("value" in parsed && parsed.isLooseJson) this.#looseJson.add(path);
    if ("value" in parsed && parsed.value === undefined) return {};
    if ("value" in parsed && isRecord(parsed.value)) return parsed.value;
    const { cause, line } =
      "error" in parsed ? parsed.error : { cause: "its top level is not a map of settings" };
    return this.#giveUp(path, { status: "invalid", detail: `It cannot be parsed: ${cause}.`, line }, options);
  }

  #withFile<Value>(
    path: string,
    options: ReadOptions,
    maxBytes: number,
    use: (descriptor: number, size: number) => Value,
  ): Value | undefined {
    return this.#attempt(path, options, (real, before) => {
      const notAFile: Unread = { status: "skipped", detail: "It is not a regular file." };
      if (!before.isFile()) return this.#giveUp(path, notAFile, options);
      return watchedCall(real, () => {
        const descriptor = openSync(real, OPEN_FLAGS);
        try {
          const stats = fstatSync(descriptor);
          if (!stats.isFile()) return this.#giveUp(path, notAFile, options);
          if (stats.size > maxBytes) {
            const detail = `It is larger than the limit of ${Math.ceil(maxBytes / MEGABYTE)} MB.`;
            return this.#giveUp(path, missed(detail), options);
          }
          if (!options.unlisted) this.note(path, { status: "read" }, options.client);
          return use(descriptor, stats.size);
        } finally {
          closeSync(descriptor);
        }
      });
    });
  }

  #attempt<Value>(
    path: string,
    options: ReadOptions,
    use: (real: string, stats: Stats) => Value,
  ): Value | undefined {
    if (this.outOfTime()) return undefined;
    const refused = this.refusal(normalised(path));
    if (refused) return this.#giveUp(path, { status: "skipped", detail: refused }, options);
    try {
      const found = this.#locate(path);
      if (!found) return this.#giveUp(path, absent, options);
      const { real, stats } = found;
      const detail = real === path ? undefined : this.refusal(real);
      return detail ? this.#giveUp(path, { status: "skipped", detail }, options) : use(real, stats);
    } catch (error) {
      return this.#fail(path, error, options);
    }
  }

  /** A path that hangs is always listed, so that the service keeps what it knew from below it. */
  #fail(path: string, error: unknown, options: ReadOptions): undefined {
    if (error instanceof HungPath) this.note(error.path, hung);
    return this.#giveUp(path, outcomeOf(error), options);
  }

  #giveUp(path: string, outcome: Unread, options: ReadOptions): undefined {
    if (!options.unlisted && (outcome !== absent || options.expected))
      this.note(path, outcome, options.client);
    return undefined;
  }
}

function entriesOf(folder: string): Dirent[] {
  return watchedCall(folder, () => readdirSync(folder, { withFileTypes: true })).sort((a, b) =>
    a.name < b.name ? -1 : 1,
  );
}

function outcomeOf(error: unknown): Unread {
  if (error instanceof HungPath) return hung;
  const code = errorCode(error);
  if (code === "ENOENT" || code === "ENOTDIR" || code === "ERR_INVALID_ARG_VALUE") return absent;
  if (code === "EACCES" || code === "EPERM")
    return { status: "denied", detail: "The account may not read it." };
  if (code === "ELOOP") return { status: "skipped", detail: "Its links form a loop." };
  return missed(`It could not be read (${code ?? "unknown error"}).`);
}
