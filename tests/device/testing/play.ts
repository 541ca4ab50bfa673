// Runs under `isolated`. Plays the steps of each module named, and prints what went wrong in each as JSON.
import { createWorld, type Steps } from "./world.ts";

const world = await createWorld();
const failures: Record<string, string | null> = {};
for (const module of process.argv.slice(2)) {
  const { steps }: { steps: Steps } = await import(module);
  for (const [name, step] of Object.entries(steps)) {
    failures[name] = await step(world).then(
      () => null,
      (error: Error) => error.stack ?? error.message,
    );
    world.front.meddle = undefined;
  }
}
await world.service.remove();
process.stdout.write(JSON.stringify(failures), () => process.exit());
