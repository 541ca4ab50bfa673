// Makes the README's pictures from the demo.
import { join } from "node:path";
import { chromium, type Page } from "playwright";
import { chromiumOptions } from "./chromium.mjs";
import { startDemo } from "./demo/start-demo.ts";

const { service, signInLink } = await startDemo();
const browser = await chromium.launch(chromiumOptions());

async function capture(page: Page, name: string, path: string): Promise<void> {
  await page.goto(service.url + path, { waitUntil: "networkidle" });
  await page.screenshot({
    path: join(import.meta.dirname, `../docs/images/${name}.png`),
    animations: "disabled",
  });
}

try {
  const page = await browser.newPage({ viewport: { width: 1360, height: 800 } });
  await page.goto(signInLink);
  await capture(page, "overview", "/");
  await capture(page, "review", "/servers");
  const [files] = (await service.call("GET /servers?q=server-filesystem")).items;
  await capture(page, "server", `/servers/${files.id}`);
  await service.call("PATCH /groups/default", { mode: "allowlist" });
  await capture(page, "preview", "/publish");
} finally {
  await browser.close();
  await service.remove();
}
