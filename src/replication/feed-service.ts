import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Collection } from '../app/collection.js';
import { transformState } from '../crawl/transform/transforms.js';
import { JobError, UsageError } from '../model/index.js';
import { sealText } from '../settings/index.js';
import { feedKey } from './feed-key.js';
import { readFeedPage } from './feed-pages.js';
import type { FeedMark, FeedPage, FollowerNote } from './protocol.js';
import { readFollowers, replicaOf, replicationState } from './replica.js';
import { Source, sourceUrl } from './source-client.js';

export interface SourceInput {
  url: string;
  token: string;
}

const LOOK_AGAIN = 50;

/** Tries a source before anything is changed for its sake. Returns what the store is to follow. */
export async function probeSource(
  collection: Collection,
  { url: typed, token }: SourceInput,
  signal: AbortSignal,
): Promise<SourceInput & { id: string }> {
  const url = sourceUrl(typed, collection.name);
  await collection.store.ready;
  const state = await collection.state();
  const { following } = replicationState(state);
  if (state.readOnly) throw new JobError('read-only', 'The collection is read-only. Turn that off to let it follow.');
  const id = following?.id ?? randomUUID();
  const source = new Source(collection, (await collection.configuration()).settings);
  const key = feedKey(token, url.slice(url.lastIndexOf('/') + 1));
  const page = await source
    .read({ id, url, stage: 'probing', received: null }, key, 0, signal)
    .finally(() => source.close());
  if (!following && !page.transformed && transformState(await collection.store.transforms.detect()).transform) {
    throw new JobError(
      'needs-transform',
      `The pages of "${collection.name}" pass through a program's transform, and the source's do not. Rebase another collection, or first run seine crawl --drop-transform.`,
    );
  }
  // A restored backup has its source's id too, so only the trace that the probe left shows that they are one.
  const followers = await readFollowers(collection.store.db, 0);
  if (followers.some((note) => note.id === id && note.stage === 'probing'))
    throw new UsageError('url names this very collection. Name the one that it is to copy.', 'url');
  return { id, url, token: sealText(key, await collection.store.cipher()) };
}

export interface FeedRequest {
  follower: Pick<FollowerNote, 'id' | 'name' | 'stage'>;
  from: FeedMark | null;
  wait: number;
}

/** The source's side: notes where a follower is, and gives it the next page. */
export async function serveFeed(
  collection: Collection,
  { follower, from, wait }: FeedRequest,
  isOver: () => boolean,
): Promise<FeedPage> {
  const { store } = collection;
  await store.ready;
  // A source whose disk is full is just the one that needs to be copied.
  await replicaOf(store)
    .noteFollower({ ...follower, position: from?.position ?? 0 })
    .catch(() => {});
  for (const until = performance.now() + wait; performance.now() < until && !isOver(); await sleep(LOOK_AGAIN)) {
    const { id, last } = await collection.state();
    if (id !== from?.sourceId || last.change !== from.position) break;
  }
  return readFeedPage(store.db, from);
}
