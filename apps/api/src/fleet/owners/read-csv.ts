// The list of devices that an MDM or a spreadsheet exports.

import { MOST_OWNER_ROWS, type OwnerColumns, type OwnerField, ownerFields } from "@ambit/schema";
import { CsvError } from "csv-parse";
import { parse } from "csv-parse/sync";
import { invalid } from "../../platform/errors.ts";

/** As written. An empty cell is absent. */
export type OwnerRow = { line: number } & Partial<Record<OwnerField, string>>;

export interface OwnerList {
  headings: string[];
  columns: OwnerColumns;
  rows: OwnerRow[];
}

interface Line {
  line: number;
  cells: string[];
}

const DELIMITERS = [",", ";", "\t", "|"];
/** A title may stand above the headings. */
const LINES_SEARCHED = 30;

/** The likeliest first. */
const knownHeadings: Record<OwnerField, string[]> = {
  serial: [
    "serial number",
    "serial",
    "serial no",
    "hardware serial",
    "device serial number",
    "service tag",
    "sn",
  ],
  hostname: [
    "host name",
    "computer name",
    "device name",
    "machine name",
    "computer",
    "device",
    "host",
    "machine",
    "name",
  ],
  owner: [
    "owner",
    "owner email",
    "primary user email address",
    "email address",
    "email",
    "user email",
    "assigned user email",
    "device user email",
    "primary user upn",
    "user principal name",
    "upn",
    "mail",
    "device mapping",
    "primary user",
    "assigned user",
    "assigned to",
    "user",
    "user name",
  ],
  group: ["ambit group", "group"],
};

function bare(heading: string): string {
  return heading.toLowerCase().replace(/[^\p{L}\p{N}]/gu, "");
}

function readLines(text: string, delimiter: string, most: number): Line[] {
  const lines: Line[] = [];
  parse(text, {
    delimiter,
    bom: true,
    record_delimiter: ["\r\n", "\n", "\r"],
    ltrim: delimiter !== "\t",
    relax_column_count: true,
    relax_quotes: true,
    skip_records_with_empty_values: true,
    to: most,
    on_record(cells, { lines: line }) {
      lines.push({ line, cells: cells.map((cell) => cell.trim()) });
      return cells;
    },
  });
  return lines;
}

/** The places of the columns that may hold a field, the likeliest first. */
function candidatesFor(field: OwnerField, headings: string[], chosen: OwnerColumns): number[] {
  const choice = chosen[field];
  if (choice === null) return [];
  const wanted = choice === undefined ? knownHeadings[field] : [choice];
  const bared = headings.map(bare);
  return wanted.map((heading) => bared.indexOf(bare(heading))).filter((place) => place >= 0);
}

/** The line and delimiter under which the most fields are recognised. */
function findHeadings(text: string, chosen: OwnerColumns): Line & { delimiter: string } {
  const candidates = DELIMITERS.flatMap((delimiter) => {
    try {
      return readLines(text, delimiter, LINES_SEARCHED).map((line) => ({
        ...line,
        delimiter,
        fields: ownerFields.filter((field) => candidatesFor(field, line.cells, chosen).length > 0).length,
      }));
    } catch (error) {
      // Under the wrong delimiter, a quote may seem never to close.
      if (error instanceof CsvError) return [];
      throw error;
    }
  });
  const [best] = candidates.sort(
    (one, other) => other.fields - one.fields || other.cells.length - one.cells.length,
  );
  if (!best)
    throw invalid(
      "The file is empty, or a quote in its first lines is never closed. Export it again as CSV.",
    );
  return best;
}

function readAll(text: string, delimiter: string): Line[] {
  try {
    const lines = readLines(text, delimiter, MOST_OWNER_ROWS + 1);
    if (lines.length <= MOST_OWNER_ROWS) return lines;
  } catch (cause) {
    if (!(cause instanceof CsvError)) throw cause;
    throw invalid(
      `The file cannot be read as CSV at line ${String(cause.lines)}. Check that each quote is closed.`,
      cause,
    );
  }
  throw invalid(`The file has more than ${MOST_OWNER_ROWS} rows. Split it, and import each part.`);
}

/** `chosen` overrules the columns that would be recognised. */
export function readOwnerCsv(text: string, chosen: OwnerColumns): OwnerList {
  const { delimiter, line: start, cells: headings } = findHeadings(text, chosen);
  const lines = readAll(text, delimiter).filter(({ line }) => line > start);
  const places = ownerFields.map((field) => {
    const candidates = candidatesFor(field, headings, chosen);
    if (chosen[field] && candidates.length === 0)
      throw invalid(
        `The file has no column "${chosen[field]}". Choose one of: ${headings.join(", ").slice(0, 500)}.`,
      );
    // An export may have a person's name under "Owner", and their address in another column.
    const hasAddresses = (place: number): boolean => lines.some(({ cells }) => cells[place]?.includes("@"));
    return [
      field,
      (field === "owner" ? candidates.find(hasAddresses) : undefined) ?? candidates[0] ?? -1,
    ] as const;
  });
  return {
    headings: headings.filter(Boolean),
    columns: Object.fromEntries(places.map(([field, place]) => [field, headings[place] ?? null])),
    rows: lines.map(({ line, cells }) => ({
      line,
      ...Object.fromEntries(places.map(([field, place]) => [field, cells[place] || undefined])),
    })),
  };
}
