import { useDebouncedValue } from "@mantine/hooks";
import { useMemo } from "react";

/** The value once typing has paused. Compared as JSON, so it may be built anew on each render. */
export function useSettled<Value extends object | string>(value: Value): Value {
  const [settled] = useDebouncedValue(JSON.stringify(value), 200);
  return useMemo(() => JSON.parse(settled), [settled]);
}
