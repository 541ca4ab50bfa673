import { fstatSync } from "node:fs";
import picocolors from "picocolors";
import { errorCode } from "./user-error.ts";

export type Colours = ReturnType<typeof picocolors.createColors>;
type Stream = "stdout" | "stderr";

export function isTerminal(stream: Stream): boolean {
  // Opening the stream loads much of Node, and a pipe or file is known from its descriptor.
  const couldBeTerminal =
    process.platform === "win32" || fstatSync(stream === "stdout" ? 1 : 2).isCharacterDevice();
  return couldBeTerminal && process[stream].isTTY === true && process.env.TERM !== "dumb";
}

/** Plain unless the stream is a terminal. `NO_COLOR` and `FORCE_COLOR` overrule that, in this order. */
export function coloursFor(stream: Stream): Colours {
  const { NO_COLOR, FORCE_COLOR } = process.env;
  return picocolors.createColors(!NO_COLOR && (FORCE_COLOR ? FORCE_COLOR !== "0" : isTerminal(stream)));
}

// oxlint-disable-next-line no-control-regex
const UNSAFE_CHARACTERS = /[\x00-\x1f\x7f-\x9f\u061c\u200b\u200e\u200f\u2028-\u202e\u2066-\u2069\ufeff]/g;

/** One line that cannot move the cursor, recolour or reorder the screen. Its escapes are also valid in JSON. */
export function safeText(text: string): string {
  return text.replace(
    UNSAFE_CHARACTERS,
    (unsafe) => `\\u${unsafe.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );
}

export function print(text: string): void {
  if (process.stdout.listenerCount("error") === 0) process.stdout.on("error", ignoreClosedPipe);
  process.stdout.write(`${text}\n`);
}

export function printError(text: string): void {
  process.stderr.write(`${text}\n`);
}

function ignoreClosedPipe(error: Error): void {
  if (errorCode(error) !== "EPIPE") throw error;
}

/** Replaces the progress line, on a terminal only. Empty text clears it. */
export function showProgress(text: string): void {
  if (!isTerminal("stderr")) return;
  process.stderr.write(`\r\x1b[K${safeText(text).slice(0, (process.stderr.columns || 80) - 1)}`);
}

/** `1 server`, `2 servers`. */
export function counted(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? "" : "s"}`;
}

/** Indented rows whose first cells are padded to one width. */
export function columns(rows: [string, string][]): string[] {
  const width = rows.reduce((widest, [first]) => Math.max(widest, first.length), 0);
  return rows.map(([first, second]) => `  ${first.padEnd(width)}  ${second}`);
}
