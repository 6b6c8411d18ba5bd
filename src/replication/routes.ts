import { setTimeout as sleep } from 'node:timers/promises';
import { z } from '@hono/zod-openapi';
import type { Collections, Store } from '../crawl/index.js';
import { clock } from '../model/index.js';
import { type App, abortOnClose, COLLECTION, route } from '../routing/index.js';
import { readFeedPage } from './feed-pages.js';
import { startFollowing, stopFollowing } from './following.js';
import { feedMarkSchema, feedPageSchema } from './protocol.js';
import { FOLLOWER_STAGES } from './state.js';
import { replicationOf } from './writer.js';

const POLL_INTERVAL = 50;

const source = z.strictObject({
  url: z.string().max(2048).describe('The source collection, such as https://example.com:7346/api/collections/docs'),
  token: z
    .string()
    .trim()
    .regex(/^[!-~]{1,4096}$/, 'expected printable ASCII with no spaces')
    .describe("The source server's token. Only a key to that collection's feed, made from it, is sent and stored."),
});

// Unknown keys are allowed, so that a later version of Seine can follow this one.
const feedRequest = z.object({
  follower: z.object({
    id: z.string().max(100),
    name: z.string().max(400),
    stage: z.enum([...FOLLOWER_STAGES, 'probing']),
  }),
  from: feedMarkSchema.nullable(),
  wait: z.int().min(0).max(30_000).describe('Milliseconds to wait for a change'),
});

/** Notes where a follower is, and gives it the next page. With nothing new, it waits for a change. */
async function serveFeed(store: Store, { follower, from, wait }: z.output<typeof feedRequest>, signal: AbortSignal) {
  await store.ready;
  const note = replicationOf(store).noteFollower({ ...follower, position: from?.position ?? 0 });
  // The note may fail on a full disk, and such a source is the one that most needs to be copied.
  await note.catch(() => {});
  for (const until = clock() + wait; clock() < until && !signal.aborted; await sleep(POLL_INTERVAL)) {
    const { id, last } = await store.reports.state();
    if (id !== from?.sourceId || last.change !== from.position) break;
  }
  return readFeedPage(store.db, from, follower.stage === 'following');
}

export function addReplicationRoutes(app: App, collections: Collections, stopping: AbortSignal, reply: z.ZodType) {
  const status = async (name: string) => (await collections.get(name)).status();

  route(app, 'post', {
    id: 'rebase',
    summary: 'Copy another collection, and then follow it',
    body: source,
    reply,
    handle: ({ name, body }) => startFollowing(collections, name, body, stopping).then(() => status(name)),
  });

  route(app, 'delete', {
    id: 'unfollow',
    path: `${COLLECTION}/rebase`,
    summary: 'Stop following, and keep the copy',
    reply,
    handle: ({ name }) => stopFollowing(collections, name).then(() => status(name)),
  });

  route(app, 'post', {
    id: 'feed',
    summary: 'Give a follower its next page',
    body: feedRequest,
    reply: feedPageSchema,
    handle: async ({ c, name, body }) =>
      c.json(await serveFeed((await collections.get(name)).store, body, abortOnClose(c, stopping).signal)),
  });
}
