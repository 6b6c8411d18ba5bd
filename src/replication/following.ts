import { randomUUID } from 'node:crypto';
import { type Collections, type OpenCollection, transformState } from '../crawl/index.js';
import { JobError, UsageError } from '../model/index.js';
import { sealText } from '../settings/index.js';
import { feedKey } from './feed-key.js';
import { Follower } from './follower.js';
import { SourceClient, sourceUrl } from './source-client.js';
import { readFollowers, replicationState } from './state.js';
import { refuseIfCannotFollow, replicationOf } from './writer.js';

interface Source {
  url: string;
  token: string;
}

/** Tries a source before anything is changed for it. Returns what the store is to follow. */
async function probe(collection: OpenCollection, { url: typed, token }: Source, signal: AbortSignal) {
  const { name, store } = collection;
  const url = sourceUrl(typed, name);
  await store.ready;
  const state = await collection.state();
  refuseIfCannotFollow(state);
  const { following } = replicationState(state);
  const id = following?.id ?? randomUUID();
  const source = new SourceClient(collection, (await collection.configuration()).settings);
  const key = feedKey(token, url.slice(url.lastIndexOf('/') + 1));
  const page = await source
    .read({ id, url, stage: 'probing', received: null }, key, 0, signal)
    .finally(() => source.close());
  if (!following && !page.transformed && transformState(await store.transforms.detect()).transform) {
    throw new JobError(
      'needs-transform',
      `The pages of "${name}" pass through a program's transform, and the source's do not. Rebase another collection, or first run seine crawl --drop-transform.`,
    );
  }
  // A restored backup has its source's id too, so only the note that the probe left shows that the two are the same.
  if ((await readFollowers(store.db, 0)).some((note) => note.id === id && note.stage === 'probing'))
    throw new UsageError('url names this very collection. Name the one that it is to copy.', 'url');
  return { id, url, token: sealText(key, await store.cipher()) };
}

/** Makes a collection a copy of another, and keeps it so. If the source cannot be read, nothing changes. */
export const startFollowing = (collections: Collections, name: string, source: Source, signal: AbortSignal) =>
  collections.exclusively(name, async (collection, stopWriters) => {
    const probed = await probe(collection, source, signal);
    await stopWriters();
    await replicationOf(collection.store).follow(probed);
    await collection.service(Follower).start();
  });

/** The copy stays, as an ordinary collection. */
export const stopFollowing = (collections: Collections, name: string) =>
  collections.exclusively(name, async (collection) => {
    await collection.service(Follower).close();
    await replicationOf(collection.store).unfollow();
    // Its own seeds and rules were not applied while it followed, and an empty change applies them.
    if (!(await collection.state()).readOnly) await collection.configure({}, 'api');
  });
