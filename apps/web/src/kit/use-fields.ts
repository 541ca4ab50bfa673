import { type ChangeEvent, useState } from "react";

type KeysOf<Values, Type> = { [Key in keyof Values]: Values[Key] extends Type ? Key : never }[keyof Values];
type TextEvent = ChangeEvent<HTMLInputElement | HTMLTextAreaElement | HTMLSelectElement>;

export interface Fields<Values> {
  values: Values;
  set: (change: Partial<Values>) => void;
  text: (name: KeysOf<Values, string>) => { value: string; onChange: (event: TextEvent) => void };
  toggle: (name: KeysOf<Values, boolean>) => {
    checked: boolean;
    onChange: (event: ChangeEvent<HTMLInputElement>) => void;
  };
  list: (name: KeysOf<Values, string[]>) => { value: string[]; onChange: (value: string[]) => void };
}

/** For a form whose parts react to each other. A plain form is read on submit instead. */
export function useFields<Values extends object>(initial: Values | (() => Values)): Fields<Values> {
  const [values, setValues] = useState(initial);

  function set(change: object): void {
    setValues((current) => ({ ...current, ...change }));
  }

  return {
    values,
    set,
    text: (name) => ({
      value: values[name] as string,
      onChange: (event) => set({ [name]: event.currentTarget.value }),
    }),
    toggle: (name) => ({
      checked: values[name] as boolean,
      onChange: (event) => set({ [name]: event.currentTarget.checked }),
    }),
    list: (name) => ({ value: values[name] as string[], onChange: (value) => set({ [name]: value }) }),
  };
}
