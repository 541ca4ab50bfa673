import { readFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { chromium } from "playwright";
import { chromiumOptions } from "../scripts/chromium.mjs";
import { startDemo } from "../scripts/demo/start-demo.ts";
import { repositoryRoot } from "../tests/support/isolation.ts";
import { type Figure, figure } from "./figure.ts";

const MOST_KILOBYTES = 250;
const built = join(repositoryRoot, "apps/web/dist");

function gzippedKilobytes(paths: string[]): number {
  return paths.reduce((sum, path) => sum + gzipSync(readFileSync(join(built, path))).length, 0) / 1000;
}

/** Every script that a browser fetches to show the overview of a fleet. */
async function scriptsOfOverview(): Promise<string[]> {
  const { service, signInLink } = await startDemo({ devices: 8 });
  const browser = await chromium.launch(chromiumOptions());
  try {
    const page = await browser.newPage();
    const paths = new Set<string>();
    page.on("request", (request) => paths.add(new URL(request.url()).pathname));
    await page.goto(signInLink, { waitUntil: "networkidle" });
    return [...paths].filter((path) => path.endsWith(".js"));
  } finally {
    await browser.close();
    await service.remove();
  }
}

export async function measureDashboard({ quick }: { quick: boolean }): Promise<Figure[]> {
  const named = readFileSync(join(built, "index.html"), "utf8").match(/\/assets\/[^"]+\.js/g) ?? [];
  const entry = figure(
    "dashboard script before any page, gzipped KB",
    gzippedKilobytes(named),
    MOST_KILOBYTES,
  );
  if (quick) return [entry];
  return [
    entry,
    figure(
      "dashboard script for the overview, gzipped KB",
      gzippedKilobytes(await scriptsOfOverview()),
      MOST_KILOBYTES,
    ),
  ];
}
