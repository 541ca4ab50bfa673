/** Gives what `read` makes of each item, in order. The database is busy with the next while the caller works on one. */
export async function* readingAhead<Item, Result>(
  items: Iterable<Item>,
  read: (item: Item) => Promise<Result>,
): AsyncGenerator<Result> {
  let reading: Promise<Result> | undefined;
  try {
    for (const item of items) {
      const ready = reading && { result: await reading };
      reading = read(item);
      // A failure is thrown at its turn, and is not unhandled until then.
      reading.catch(() => undefined);
      if (ready) yield ready.result;
    }
    if (reading) yield await reading;
  } finally {
    // It may be using a transaction that the caller is about to end.
    await Promise.allSettled([reading]);
  }
}
