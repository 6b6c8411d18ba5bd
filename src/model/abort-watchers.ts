const bySignal = new WeakMap<AbortSignal, Set<() => void>>();

/**
 * Returns the callbacks that run when a signal aborts. Thousands of requests share one signal, and `addEventListener`
 * walks its whole list on each call, so the callbacks share one listener.
 */
export function abortWatchers(signal: AbortSignal): Set<() => void> {
  const known = bySignal.get(signal);
  if (known) return known;
  const watchers = new Set<() => void>();
  bySignal.set(signal, watchers);
  signal.addEventListener('abort', () => {
    for (const watcher of watchers) watcher();
    watchers.clear();
  });
  return watchers;
}
