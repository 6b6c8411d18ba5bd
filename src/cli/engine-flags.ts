import { setFlagsFromString } from 'node:v8';
import type { Collection } from '../app/index.js';

/**
 * A crawl keeps every core busy, so time that V8 spends compiling is taken from it. On Node 20, which has no
 * middle-tier compiler, it pays to optimise sooner and in smaller pieces. Only the command does this: the library
 * leaves its host's process alone.
 */
export function tuneAtFirstVisit({ events }: Collection): void {
  if (!process.versions.v8.startsWith('11.')) return;
  // No sooner, since under other flags the threads would start without Node's cache of its own compiled code.
  events.on('event', function tune({ type }) {
    if (type !== 'visit') return;
    events.off('event', tune);
    setFlagsFromString('--max-inlined-bytecode-size-cumulative=200');
    setFlagsFromString('--interrupt-budget=40000');
  });
}
