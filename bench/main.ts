// Prints one JSON line for each figure.
//   npm run bench [-- [--quick] [fleet] [reporter] [guard] [dashboard]]
import { parseArgs } from "node:util";
import { measureDashboard } from "./dashboard.ts";
import type { Figure } from "./figure.ts";
import { measureFleet } from "./fleet.ts";
import { measureGuard } from "./guard.ts";
import { measureReporter } from "./reporter.ts";

const parts = new Map<string, (options: { quick: boolean }) => Promise<Figure[]>>([
  ["reporter", measureReporter],
  ["guard", measureGuard],
  ["dashboard", measureDashboard],
  ["fleet", measureFleet],
]);

const { values, positionals } = parseArgs({
  options: { quick: { type: "boolean", default: false } },
  allowPositionals: true,
});

for (const name of positionals.length > 0 ? positionals : parts.keys()) {
  const measure = parts.get(name);
  if (!measure) {
    console.error(`There is no benchmark called ${name}. Choose from: ${[...parts.keys()].join(", ")}.`);
    process.exit(2);
  }
  for (const figure of await measure(values)) console.log(JSON.stringify(figure));
}
