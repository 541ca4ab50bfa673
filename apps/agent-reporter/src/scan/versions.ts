/** Orders by the numbers in each text, so that `1.10` follows `1.9`. It only picks the newest of what is on disk. */
export function compareVersions(a: string, b: string): number {
  const [left = [], right = []] = [a, b].map((text) => text.match(/\d+/g)?.map(Number) ?? []);
  const differing = left.findIndex((number, index) => number !== right[index]);
  if (differing === -1) return left.length - right.length;
  return (left[differing] ?? 0) - (right[differing] ?? -1);
}
