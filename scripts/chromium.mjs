import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";

/** The browser at CHROMIUM_PATH or on PATH. Undefined means Playwright's own. */
export function findChromium() {
  const names = ["chromium", "chromium-browser", "google-chrome"];
  const onPath = (process.env.PATH ?? "")
    .split(delimiter)
    .flatMap((folder) => names.map((name) => join(folder, name)));
  return [process.env.CHROMIUM_PATH, ...onPath].find((path) => path && existsSync(path));
}

/** Playwright's launch options. */
export function chromiumOptions() {
  return { executablePath: findChromium(), args: ["--disable-gpu", "--disable-quic"] };
}
