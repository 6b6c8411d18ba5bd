import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Configuration } from '../catalog/index.js';
import { type CollectionService, MACHINE, type OpenCollection } from '../crawl/index.js';
import { JobError, messageOf } from '../model/index.js';
import { isSealed, NO_KEY, unsealText } from '../settings/index.js';
import { SourceClient } from './source-client.js';
import type { Following } from './state.js';
import { replicationOf } from './writer.js';

const MAX_LONG_POLL = 5000;
const MIN_BACKOFF = 250;
const MAX_BACKOFF = 10_000;
/** A source that fails the check every time must not be asked for a snapshot again and again. */
const MAX_MISMATCH_BACKOFF = 600_000;
/** A follower that has caught up waits this long, so that several changes of a busy source share one commit. */
const BATCH_DELAY = 50;
const LEASE_POLL_INTERVAL = 1000;

/** Keeps a collection equal to its source until the signal aborts. All that it must remember is in the store. */
async function follow(collection: OpenCollection, signal: AbortSignal): Promise<void> {
  const { store } = collection;
  const writer = replicationOf(store);
  const holder = { id: randomUUID(), machine: MACHINE, pid: process.pid };
  const notify = (message: string): void => void collection.events.emit('event', { type: 'notice', message });
  let failures = 0;
  let mismatches = 0;
  // No crawler runs on a follower, so the holder of its lease serves its sinks.
  let sinks: Awaited<ReturnType<OpenCollection['openDeliveries']>> | undefined;
  let sinksConfiguration: Configuration | undefined;

  async function closeSinks(): Promise<void> {
    await sinks?.close();
    sinks = sinksConfiguration = undefined;
  }

  /** Takes up changed settings, and tells the sinks of what has been committed. */
  async function updateSinks(): Promise<void> {
    const configuration = await collection.configuration();
    if (configuration !== sinksConfiguration) {
      await closeSinks();
      sinksConfiguration = configuration;
      // A sink that cannot be opened must not hold up the copy.
      sinks = await collection.openDeliveries(configuration, holder.id).catch((error) => void notify(messageOf(error)));
    }
    sinks?.deliveries.notice(await collection.state());
  }

  /** Returns once this process has lost the lease. */
  async function copyPages(start: Following, key: string): Promise<void> {
    const { settings } = await collection.configuration();
    const source = new SourceClient(collection, settings);
    try {
      for (let following: Following | null = start; following; ) {
        await updateSinks();
        // After a failure the source is not asked to wait, so that the status soon shows the recovery.
        const caughtUp = following.stage === 'following' && following.error === null;
        if (caughtUp && following.applied === following.received?.position) await sleep(BATCH_DELAY, null, { signal });
        const wait = caughtUp ? Math.min(MAX_LONG_POLL, Math.floor(settings.leaseTime / 3)) : 0;
        const page = await source.read(following, key, wait, signal);
        if (page.restarted)
          notify('The source has been replaced or restored, or has pruned deletions since, so it is copied again.');
        following = await writer.receive(holder.id, following.received, page);
        failures = 0;
        if (following?.stage === 'following') mismatches = 0;
      }
    } finally {
      source.close();
    }
  }

  /** Returns how long to wait before the next try. */
  async function recordFailure(error: unknown): Promise<number> {
    const message = messageOf(error);
    const mismatch = error instanceof JobError && error.code === 'mismatch';
    if (mismatch || !failures) notify(`${message} Trying again.`);
    await writer.fail(holder.id, message, mismatch).catch(() => {});
    return mismatch
      ? Math.min(MAX_MISMATCH_BACKOFF, MIN_BACKOFF * 4 ** mismatches++)
      : Math.min(MAX_BACKOFF, MIN_BACKOFF * 2 ** failures++);
  }

  while (!signal.aborted) {
    let pause = LEASE_POLL_INTERVAL;
    try {
      await store.ready;
      if (!(await collection.state()).following) break;
      const cipher = await store.cipher();
      const held = await writer.hold(holder);
      const key = held ? unsealText(held.token, cipher) : '';
      if (isSealed(key)) {
        pause = await recordFailure(`The key to the source's feed ${NO_KEY}, or ask for the rebase again.`);
        // Another server on this database may be able to decrypt it.
        await writer.release(holder.id);
      } else if (held) await copyPages(held.following, key);
      await closeSinks();
    } catch (error) {
      if (!signal.aborted) pause = await recordFailure(error);
    }
    await sleep(pause, null, { signal }).catch(() => {});
  }
  await closeSinks();
  await writer.release(holder.id).catch(() => {});
}

/** Runs at most one `follow` loop for a collection in this process. */
export class Follower implements CollectionService {
  readonly #collection: OpenCollection;
  #stop = new AbortController();
  #done: Promise<void> | undefined;

  constructor(collection: OpenCollection) {
    this.#collection = collection;
  }

  async start(): Promise<void> {
    await this.close();
    this.#stop = new AbortController();
    this.#done = follow(this.#collection, this.#stop.signal);
  }

  async close(): Promise<void> {
    this.#stop.abort();
    await this.#done;
  }
}
