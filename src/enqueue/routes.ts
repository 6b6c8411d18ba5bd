import { z } from '@hono/zod-openapi';
import { whole } from '../api/schemas.js';
import type { CollectionRegistry } from '../app/registry/collection-registry.js';
import { JobError } from '../model/index.js';
import { type App, COLLECTION, route } from '../routing/route.js';
import { purgeAuditLog, readAuditLog, readCheckpoint } from './audit-log.js';
import { ITEM_NODES } from './items.js';
import { decodeEnqueue } from './protocol/file.js';
import { type EnqueueResponse, Refusal, writeEnqueueResponse } from './protocol/response.js';
import { enqueue } from './service.js';

const STATUS_OF = {
  'invalid-node': 400,
  'invalid-attr': 400,
  'malformed-crawl-url': 400,
  'malformed-crawl-delete': 400,
  'malformed-index-atomic': 400,
  'malformed-crawl-state': 400,
  'audit-log-disabled': 400,
  'read-only': 409,
  terminating: 503,
  database: 503,
} as const satisfies Record<NonNullable<EnqueueResponse['error']>, number>;

const GARBLED = 'The request has characters that cannot be read. Send it as UTF-8, or name its charset.';

const count = z.int().optional();
const text = z.string().optional();
const state = z.enum(['pending', 'success', 'warning', 'error']);
const siphoned = z.enum(['duplicate', 'filtered', 'unchanged', 'error', 'aborted', 'nonexistent']);
const node = z.enum(Object.values(ITEM_NODES));
const member = z.object({
  node,
  url: text,
  'vse-key': text,
  vertex: text,
  name: text,
  originator: text,
  'enqueue-id': text,
  state,
  siphoned: siphoned.optional(),
  message: text,
});

const response = z
  .object({
    node: z.literal('crawler-service-enqueue-response'),
    error: z.enum(Object.keys(STATUS_OF)).optional().describe('Nothing was taken'),
    message: text,
    'n-success': count,
    'n-failed': count,
    'n-offline': count,
    'offline-queue-size': count,
    'pipeline-size': count,
    'throttle-id': count,
    items: z.array(member.extend({ items: z.array(member).optional() })),
  })
  .meta({ id: 'EnqueueResponse' });

const request = z
  .looseObject({
    node: text.describe('Its name; crawl-urls at the root by default. Its attributes are its other keys'),
    items: z.array(z.looseObject({})).optional().describe('Its children, in the same form'),
    text: text.describe('Its content'),
  })
  .meta({ id: 'EnqueueNode' });

const auditLog = z
  .object({
    token: z.string().describe('Purges these entries and no others'),
    more: z.boolean(),
    entries: z.array(
      z.object({
        time: z.iso.datetime(),
        node,
        subject: z.string(),
        state,
        siphoned: siphoned.nullable(),
        originator: z.string().nullable(),
        'enqueue-id': z.string().nullable(),
        message: z.string().nullable(),
      }),
    ),
  })
  .meta({ id: 'AuditLog' });

export function addEnqueueRoutes(app: App, registry: CollectionRegistry, stopping: AbortSignal): void {
  route(
    app,
    {
      method: 'post',
      path: `${COLLECTION}/enqueue`,
      id: 'enqueue',
      summary: 'Add URLs, pushed content, deletions and checkpoints',
      reads: { 'application/json': { schema: request }, 'application/xml': { schema: z.string() } },
      reply: response,
      texts: ['application/xml'],
      statuses: { 400: 'The document is faulty', 409: 'The collection is read-only', 503: 'Send it again later' },
    },
    async ({ c, name }) => {
      const document = decodeEnqueue(Buffer.from(await c.req.arrayBuffer()), c.req.header('content-type'));
      const collection = await registry.get(name);
      const waiting = new AbortController();
      const end = (): void => waiting.abort();
      if (stopping.aborted) end();
      stopping.addEventListener('abort', end);
      c.env.outgoing.on('close', end);
      try {
        const answer = document.garbled
          ? new Refusal('invalid-node', GARBLED).response
          : await enqueue(collection, document, { caller: 'api', signal: waiting.signal });
        return c.body(writeEnqueueResponse(answer, document.format), answer.error ? STATUS_OF[answer.error] : 200, {
          'content-type': `application/${document.format}`,
        });
      } finally {
        stopping.removeEventListener('abort', end);
        c.env.outgoing.off('close', end);
      }
    },
  );

  const path = `${COLLECTION}/audit-log`;
  route(
    app,
    {
      method: 'get',
      path,
      id: 'read-audit-log',
      summary: "Read the audit log's oldest entries",
      query: z.strictObject({ originator: text, limit: whole(1, 10_000).default(1000) }),
      reply: auditLog,
    },
    async ({ name, query }) => readAuditLog(await registry.get(name), query),
  );

  route(
    app,
    {
      method: 'delete',
      path,
      id: 'purge-audit-log',
      summary: 'Remove the entries that were read',
      query: z.strictObject({ token: z.string().describe('The token that came with them') }),
      reply: z.object({ purged: z.int() }),
    },
    async ({ name, query }) => ({ purged: await purgeAuditLog(await registry.get(name), query.token) }),
  );

  route(
    app,
    {
      method: 'get',
      path: `${COLLECTION}/crawl-state`,
      id: 'crawl-state',
      summary: 'Read a checkpoint',
      query: z.strictObject({ name: z.string().describe("The crawl-state's name") }),
      reply: z.object({ name: z.string(), text: z.string() }),
    },
    async ({ name, query }) => {
      const text = await readCheckpoint(await registry.get(name), query.name);
      if (text === undefined) throw new JobError('not-found', 'No crawl-state of that name has been applied.');
      return { name: query.name, text };
    },
  );
}
