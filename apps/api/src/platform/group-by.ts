/** `Map.groupBy`, which Node 20 lacks. */
export function groupBy<Item, Key>(
  items: Iterable<Item>,
  keyOf: (item: Item) => Key,
): Map<Key, [Item, ...Item[]]> {
  const groups = new Map<Key, [Item, ...Item[]]>();
  for (const item of items) {
    const key = keyOf(item);
    if (!groups.get(key)?.push(item)) groups.set(key, [item]);
  }
  return groups;
}

/** The keys, with the highest count first. */
export function commonestFirst<Key extends string>(
  counts: Partial<Record<Key, number>> | Map<Key, number>,
): Key[] {
  const pairs = counts instanceof Map ? [...counts] : (Object.entries(counts) as [Key, number][]);
  return pairs
    .sort(([first, one], [second, other]) => other - one || (first < second ? -1 : 1))
    .map(([key]) => key);
}

/** The values that these items give, commonest first. `size` is how many times an item counts. */
export function commonest<Item extends { size: number }, Value extends string>(
  items: readonly Item[],
  valuesOf: (item: Item) => Value | undefined | readonly Value[],
): Value[] {
  const counts = new Map<Value, number>();
  for (const item of items)
    for (const value of [valuesOf(item) ?? []].flat() as Value[])
      counts.set(value, (counts.get(value) ?? 0) + item.size);
  return commonestFirst(counts);
}

/** Items with another key go last. Those with one key keep their order. */
export function inOrderOf<Item>(
  keys: readonly string[],
  items: readonly Item[],
  keyOf: (item: Item) => string,
): Item[] {
  const [byKey, listed] = [groupBy(items, keyOf), new Set(keys)];
  return [
    ...[...listed].flatMap((key) => byKey.get(key) ?? []),
    ...items.filter((item) => !listed.has(keyOf(item))),
  ];
}

export function* chunksOf<Item>(items: readonly Item[], size: number): Generator<Item[]> {
  for (let start = 0; start < items.length; start += size) yield items.slice(start, start + size);
}
