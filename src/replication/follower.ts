import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Collection } from '../app/collection.js';
import { MACHINE } from '../crawl/frontier/machine.js';
import { JobError, messageOf } from '../model/index.js';
import { isSealed, NO_KEY, unsealText } from '../settings/index.js';
import type { Following } from './protocol.js';
import { replicaOf } from './replica.js';
import { FollowerSinks } from './sinks.js';
import { Source } from './source-client.js';

const LONGEST_WAIT = 5000;
const FIRST_BACKOFF = 250;
const LONGEST_BACKOFF = 10_000;
/** A source that fails the check every time must not be asked for a snapshot without end. */
const LONGEST_MISMATCH_BACKOFF = 600_000;
/** Lets a busy source's changes gather, so that neither side commits for each one. */
const BREATH = 50;
const LOOK_AGAIN = 1000;

/** Keeps a collection equal to its source until it is stopped. All that it must remember is in the store. */
export class Follower {
  readonly #identity = { id: randomUUID(), machine: MACHINE, pid: process.pid };
  readonly #collection: Collection;
  readonly #sinks: FollowerSinks;
  readonly #stop = new AbortController();
  readonly #done: Promise<void>;
  #failures = 0;
  #mismatches = 0;

  constructor(collection: Collection) {
    this.#collection = collection;
    this.#sinks = new FollowerSinks(collection, this.#identity.id);
    this.#done = this.#run();
  }

  stop(): Promise<void> {
    this.#stop.abort();
    return this.#done;
  }

  async #run(): Promise<void> {
    const { store } = this.#collection;
    const replica = replicaOf(store);
    const { signal } = this.#stop;
    while (!signal.aborted) {
      let pause = LOOK_AGAIN;
      try {
        await this.#collection.store.ready;
        if (!(await this.#collection.state()).following) break;
        const cipher = await store.cipher();
        const held = await replica.hold(this.#identity);
        if (held) held.token = unsealText(held.token, cipher);
        if (held && isSealed(held.token)) {
          pause = await this.#report(`The key to the source's feed ${NO_KEY}, or ask for the rebase again.`);
          // Another server on this database may be able to decrypt it.
          await replica.release(this.#identity.id);
        } else if (held) await this.#follow(held.following, held.token);
        await this.#sinks.close();
      } catch (error) {
        if (!signal.aborted) pause = await this.#report(error);
      }
      await sleep(pause, undefined, { signal }).catch(() => {});
    }
    await this.#sinks.close();
    await replica.release(this.#identity.id).catch(() => {});
  }

  /** Returns once it is the holder no longer. */
  async #follow(start: Following, key: string): Promise<void> {
    const collection = this.#collection;
    const { signal } = this.#stop;
    const { settings } = await collection.configuration();
    const source = new Source(collection, settings);
    try {
      for (let following: Following | null = start; following; ) {
        await this.#sinks.update();
        // After a failure it asks without waiting, so that status soon says that all is well again.
        const caughtUp = following.stage === 'following' && following.error === null;
        if (caughtUp && following.applied === following.received?.position) await sleep(BREATH, undefined, { signal });
        const wait = caughtUp ? Math.min(LONGEST_WAIT, Math.floor(settings.leaseTime / 3)) : 0;
        const page = await source.read(following, key, wait, signal);
        if (page.restarted) this.#tell('The source has been replaced or restored, so it is copied again.');
        following = await replicaOf(collection.store).receive(this.#identity.id, following.received, page);
        this.#failures = 0;
        if (following?.stage === 'following') this.#mismatches = 0;
      }
    } finally {
      source.close();
    }
  }

  /** Returns how long to wait before the next try. */
  async #report(error: unknown): Promise<number> {
    const message = messageOf(error);
    const mismatch = error instanceof JobError && error.code === 'mismatch';
    if (mismatch || !this.#failures) this.#tell(`${message} Trying again.`);
    await replicaOf(this.#collection.store)
      .fail(this.#identity.id, message, mismatch)
      .catch(() => {});
    return mismatch
      ? Math.min(LONGEST_MISMATCH_BACKOFF, FIRST_BACKOFF * 4 ** this.#mismatches++)
      : Math.min(LONGEST_BACKOFF, FIRST_BACKOFF * 2 ** this.#failures++);
  }

  #tell(message: string): void {
    this.#collection.events.emit('event', { type: 'notice', message });
  }
}
