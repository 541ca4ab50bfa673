import { chromium, type Page } from "playwright";
import { chromiumOptions } from "../../scripts/chromium.mjs";
import { type Figure, figure, median } from "../figure.ts";
import { millisecondsOf } from "./client.ts";
import type { Stage } from "./stage.ts";

const tablePages = ["/servers", "/devices", "/accounts", "/findings", "/rules", "/rollout", "/audit"];

async function showTable(page: Page, url: string): Promise<void> {
  await page.goto(url);
  await page.locator("tbody tr").first().waitFor();
}

/** In Chromium, from asking for each page to its first row, with nothing cached. */
export async function measureTables({ service, token }: Stage, repeats: number): Promise<Figure[]> {
  const browser = await chromium.launch(chromiumOptions());
  try {
    const figures: Figure[] = [];
    for (const path of tablePages) {
      const times: number[] = [];
      for (let repeat = 0; repeat < repeats; repeat++) {
        const page = await browser.newPage({ extraHTTPHeaders: { authorization: `Bearer ${token}` } });
        times.push(await millisecondsOf(() => showTable(page, service.url + path)));
        await page.close();
      }
      figures.push(figure(`first load of the table at ${path}, ms`, median(times)));
    }
    return figures;
  } finally {
    await browser.close();
  }
}
