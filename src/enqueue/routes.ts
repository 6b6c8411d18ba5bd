import { z } from '@hono/zod-openapi';
import type { Collections } from '../crawl/index.js';
import { JobError } from '../model/index.js';
import { type App, abortOnClose, COLLECTION, route, wholeNumber } from '../routing/index.js';
import { purgeAuditLog, readAuditLog, readCheckpoint } from './audit-log.js';
import { decodeEnqueue } from './protocol/file.js';
import { ENQUEUE_ERRORS, Refusal, writeEnqueueResponse } from './protocol/response.js';
import { auditLogSchema, enqueueRequestSchema, enqueueResponseSchema } from './schemas.js';
import { enqueue } from './service.js';

const GARBLED = 'The request has characters that cannot be read. Send it as UTF-8, or name its charset.';

export function addEnqueueRoutes(app: App, collections: Collections, stopping: AbortSignal): void {
  route(app, 'post', {
    id: 'enqueue',
    summary: 'Add URLs, pushed content, deletions and checkpoints',
    reads: { 'application/json': { schema: enqueueRequestSchema }, 'application/xml': { schema: z.string() } },
    reply: enqueueResponseSchema,
    texts: ['application/xml'],
    statuses: { 400: 'The document is faulty', 409: 'The collection is read-only', 503: 'Send it again later' },
    async handle({ c, name }) {
      const document = decodeEnqueue(Buffer.from(await c.req.arrayBuffer()), c.req.header('content-type'));
      const collection = await collections.get(name);
      const answer = document.garbled
        ? new Refusal('invalid-node', GARBLED).response
        : await enqueue(collection, document, { caller: 'api', signal: abortOnClose(c, stopping).signal });
      return c.body(writeEnqueueResponse(answer, document.format), answer.error ? ENQUEUE_ERRORS[answer.error] : 200, {
        'content-type': `application/${document.format}`,
      });
    },
  });

  const path = `${COLLECTION}/audit-log`;
  route(app, 'get', {
    id: 'read-audit-log',
    path,
    summary: "Read the audit log's oldest entries",
    query: z.strictObject({ originator: z.string().optional(), limit: wholeNumber(1, 10_000).default(1000) }),
    reply: auditLogSchema,
    handle: async ({ name, query }) => readAuditLog(await collections.get(name), query),
  });

  route(app, 'delete', {
    id: 'purge-audit-log',
    path,
    summary: 'Remove the entries that were read',
    query: z.strictObject({ token: z.string().describe('The token that came with them') }),
    reply: z.object({ purged: z.int() }),
    handle: async ({ name, query }) => ({ purged: await purgeAuditLog(await collections.get(name), query.token) }),
  });

  route(app, 'get', {
    id: 'crawl-state',
    summary: 'Read a checkpoint',
    query: z.strictObject({ name: z.string().describe("The crawl-state's name") }),
    reply: z.object({ name: z.string(), text: z.string() }),
    async handle({ name, query }) {
      const text = await readCheckpoint(await collections.get(name), query.name);
      if (text === undefined) throw new JobError('not-found', 'No crawl-state of that name has been applied.');
      return { name: query.name, text };
    },
  });
}
