import { existsSync } from "node:fs";
import { join } from "node:path";

/** The build puts these beside the bundle. From source, as in the tests, they are in the checkout. */
function locate(besideBundle: string, inCheckout: string): string {
  const bundled = join(import.meta.dirname, besideBundle);
  return existsSync(bundled) ? bundled : join(import.meta.dirname, "../../../..", inCheckout);
}

export const migrationsFolder = locate("migrations", "migrations");
export const dashboardFolder = locate("dashboard", "apps/web/dist");
export const downloadsFolder = locate("downloads", "apps/api/dist/downloads");
