import type { Collection } from '../app/collection.js';
import { openSenders } from '../app/senders.js';
import type { Configuration } from '../catalog/configuration.js';
import { Deliveries } from '../delivery/deliveries.js';
import { AddressGuard, createSend } from '../http/index.js';
import { type CrawlEvent, messageOf } from '../model/index.js';
import { expandSecrets } from '../settings/index.js';

/** Serves a follower's own sinks, which elsewhere is the crawler's job. */
export class FollowerSinks {
  readonly #collection: Collection;
  readonly #holderId: string;
  readonly #guards: AddressGuard[] = [];
  #configuration: Configuration | undefined;
  #deliveries: Deliveries | undefined;

  constructor(collection: Collection, holderId: string) {
    this.#collection = collection;
    this.#holderId = holderId;
  }

  /** Takes up changed settings, and tells the sinks of what has been committed. */
  async update(): Promise<void> {
    const configuration = await this.#collection.configuration();
    if (configuration !== this.#configuration) {
      await this.close();
      this.#configuration = configuration;
      // A sink that cannot be opened holds up only the sinks.
      await this.#open(configuration).catch((error: unknown) =>
        this.#emit({ type: 'notice', message: messageOf(error) }),
      );
    }
    this.#deliveries?.notice(await this.#collection.state());
  }

  async close(): Promise<void> {
    await this.#deliveries?.close();
    this.#deliveries = this.#configuration = undefined;
    for (const guard of this.#guards.splice(0)) guard.close();
  }

  readonly #emit = (event: CrawlEvent): void => void this.#collection.events.emit('event', event);

  async #open({ settings: written, trustedEndpoints }: Configuration): Promise<void> {
    const { store, name: collection, allowPrivate } = this.#collection;
    const live = expandSecrets(written, process.env);
    const senders = await openSenders({
      store,
      collection,
      written,
      live,
      senderFor: async (url) => {
        const guard = new AddressGuard([...live.allowPrivate, ...allowPrivate], () => trustedEndpoints.includes(url));
        this.#guards.push(guard);
        return createSend(guard, live);
      },
    });
    this.#deliveries = new Deliveries(senders, store.feed, this.#holderId, live.hostWait, this.#emit, () => {});
  }
}
