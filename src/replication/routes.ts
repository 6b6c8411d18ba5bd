import { z } from '@hono/zod-openapi';
import { crawlerStatus } from '../api/status-schema.js';
import type { CollectionRegistry } from '../app/registry/collection-registry.js';
import { type App, COLLECTION, route } from '../routing/route.js';
import { serveFeed } from './feed-service.js';
import { FOLLOWER_STAGES } from './protocol.js';
import { feedPageSchema } from './source-client.js';

const source = z.strictObject({
  url: z.string().max(2048).describe('The source collection, such as https://example.com:7346/api/collections/docs'),
  token: z
    .string()
    .trim()
    .regex(/^[!-~]{1,4096}$/, 'expected printable ASCII with no spaces')
    .describe("The source server's token. Only a key to that collection's feed, made from it, is sent and stored."),
});

// Not strict, so that a later version may follow this one.
const feedRequest = z.object({
  follower: z.object({
    id: z.string().max(100),
    name: z.string().max(400),
    stage: z.enum([...FOLLOWER_STAGES, 'probing']),
  }),
  from: feedPageSchema.shape.next.nullable(),
  wait: z.int().min(0).max(30_000).describe('Milliseconds to wait for a change'),
});

export function addRebaseRoutes(app: App, registry: CollectionRegistry, stopping: AbortSignal): void {
  const rebase = { path: `${COLLECTION}/rebase`, reply: crawlerStatus };
  const status = async (name: string) => (await registry.get(name)).status();

  route(
    app,
    { ...rebase, method: 'post', id: 'rebase', summary: 'Copy another collection, and then follow it', body: source },
    ({ name, body }) => registry.rebase(name, body, stopping).then(() => status(name)),
  );

  route(
    app,
    { ...rebase, method: 'delete', id: 'unfollow', summary: 'Stop following, and keep the copy' },
    ({ name }) => registry.unfollow(name).then(() => status(name)),
  );

  route(
    app,
    {
      method: 'post',
      path: `${COLLECTION}/feed`,
      id: 'feed',
      summary: 'Give a follower its next page',
      body: feedRequest,
      reply: feedPageSchema,
    },
    async ({ c, name, body }) =>
      c.json(await serveFeed(await registry.get(name), body, () => stopping.aborted || c.env.outgoing.closed)),
  );
}
