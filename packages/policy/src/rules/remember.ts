const MAX_TEXTS = 30_000;
const MAX_TEXT_LENGTH = 256;

/** For a pure function of an object that is never changed. */
export function rememberByObject<Key extends object, Value>(
  compute: (key: Key) => Value,
): (key: Key) => Value {
  const known = new WeakMap<Key, Value>();
  return (key) => {
    if (!known.has(key)) known.set(key, compute(key));
    return known.get(key) as Value;
  };
}

/** For a pure function of such an object and of a few texts. */
export function rememberByObjectAndTexts<Key extends object, Texts extends string[], Value>(
  compute: (key: Key, ...texts: Texts) => Value,
): (key: Key, ...texts: Texts) => Value {
  const knownOf = rememberByObject((_key: Key) => new Map<string, Value>());
  return (key, ...texts) => {
    const [known, text] = [knownOf(key), texts.join("\0")];
    if (!known.has(text)) known.set(text, compute(key, ...texts));
    return known.get(text) as Value;
  };
}

/** For a pure function of text. Bounded, since the text may come from reports. */
export function rememberByText<Value>(compute: (text: string) => Value): (text: string) => Value {
  const known = new Map<string, Value>();
  return (text) => {
    const held = known.get(text);
    if (held !== undefined) return held;
    const value = compute(text);
    if (known.size === MAX_TEXTS) known.clear();
    if (text.length <= MAX_TEXT_LENGTH) known.set(text, value);
    return value;
  };
}
