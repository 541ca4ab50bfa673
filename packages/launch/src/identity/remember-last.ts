/**
 * For a pure function of values that are never changed. One launch is asked about several times in a row: by a deny and
 * an allow, for each group, and before and after a release. Without it the largest preview takes half as long again.
 */
export function rememberLast<First, Second, Value>(
  compute: (first: First, second?: Second) => Value,
): (first: First, second?: Second) => Value {
  let last: { first: First; second: Second | undefined; value: Value } | undefined;
  return (first, second) => {
    if (!last || last.first !== first || last.second !== second)
      last = { first, second, value: compute(first, second) };
    return last.value;
  };
}
