import { useState } from 'preact/hooks';

export const readStored = <T>(key: string): T | null => JSON.parse(sessionStorage.getItem(key) ?? 'null') as T | null;
export const store = (key: string, value: unknown): void => sessionStorage.setItem(key, JSON.stringify(value));

/** State that outlasts its view and a reload, such as a text that is half typed. */
export function useStored<T>(key: string, initial: T): [T, (value: T) => void] {
  const [, redraw] = useState({});
  const set = (value: T): void => {
    store(key, value);
    redraw({});
  };
  return [readStored<T>(key) ?? initial, set];
}
