// Under 2,000 rules Codex's `requirements.toml` is half a megabyte of server lists, which the scan has no use for.
// Parsing it adds a fifth to a sync for each account, so what is wanted of it is kept from one sync to the next.
import { isRecord } from "@ambit/text/formats";
import { version } from "../cli/version.ts";
import { startHash } from "../digest/hash.ts";

/** A parsed config file, less the top-level keys that its reader does not want. */
export type Excerpt = Record<string, unknown>;
export type SavedExcerpts = [digest: string, excerpt: Excerpt][];

/** Excerpts by the digest of their file's whole text, so that any edit has the file parsed afresh. */
export class Excerpts {
  readonly #earlier: Map<string, Excerpt>;
  readonly #used = new Map<string, Excerpt>();

  constructor(saved: SavedExcerpts = []) {
    this.#earlier = new Map(saved);
  }

  /** `recipe` is all that `make` goes by, apart from the text. */
  of(text: string, recipe: string[], make: () => Excerpt | undefined): Excerpt | undefined {
    const digest = startHash("sha256")
      .update(JSON.stringify([version, recipe]))
      .update(text)
      .digest("hex");
    const excerpt = this.#used.get(digest) ?? this.#earlier.get(digest) ?? make();
    if (excerpt && survivesJson(excerpt)) this.#used.set(digest, excerpt);
    return excerpt;
  }

  /** Those that were asked for. Undefined when they are the saved ones. */
  toSave(): SavedExcerpts | undefined {
    const used = [...this.#used];
    const isSaved = used.length === this.#earlier.size && used.every(([digest]) => this.#earlier.has(digest));
    return isSaved ? undefined : used;
  }
}

/** TOML also has dates, integers of any size, `inf` and `nan`. */
function survivesJson(value: unknown): boolean {
  if (Array.isArray(value) || isRecord(value)) return Object.values(value).every(survivesJson);
  return value === null || typeof value === "string" || typeof value === "boolean" || Number.isFinite(value);
}
