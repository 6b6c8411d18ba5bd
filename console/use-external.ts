import { useEffect, useState } from 'preact/hooks';

/** Follows a value that lives outside the components, by reading it again after each of the given window events. */
export function useExternal<T>(read: () => T, ...events: string[]): T {
  const [value, setValue] = useState(read);
  useEffect(() => {
    const listening = new AbortController();
    const update = (): void => setValue(read());
    for (const event of events) addEventListener(event, update, { signal: listening.signal });
    update();
    return () => listening.abort();
  }, []);
  return value;
}
