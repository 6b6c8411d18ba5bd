import { z } from '@hono/zod-openapi';
import { fieldsOf } from '../catalog/index.js';
import { ITEM_NODES } from './items.js';
import { ENQUEUE_ERRORS } from './protocol/response.js';

const count = z.int().optional();
const text = z.string().optional();
const state = z.enum(['pending', 'success', 'warning', 'error']);
const siphoned = z.enum(['duplicate', 'filtered', 'unchanged', 'error', 'aborted', 'nonexistent']);
const node = z.enum(Object.values(ITEM_NODES));
const member = z.object({
  node,
  ...fieldsOf(text, 'url', 'vse-key', 'vertex', 'name', 'originator', 'enqueue-id'),
  state,
  siphoned: siphoned.optional(),
  message: text,
});

export const enqueueResponseSchema = z
  .object({
    node: z.literal('crawler-service-enqueue-response'),
    error: z.enum(Object.keys(ENQUEUE_ERRORS)).optional().describe('Nothing was taken'),
    message: text,
    ...fieldsOf(count, 'n-success', 'n-failed', 'n-offline', 'offline-queue-size', 'pipeline-size', 'throttle-id'),
    items: z.array(member.extend({ items: z.array(member).optional() })),
  })
  .meta({ id: 'EnqueueResponse' });

export const enqueueRequestSchema = z
  .looseObject({
    node: text.describe('Its name; crawl-urls at the root by default. Its attributes are its other keys'),
    items: z.array(z.looseObject({})).optional().describe('Its children, in the same form'),
    text: text.describe('Its content'),
  })
  .meta({ id: 'EnqueueNode' });

export const auditLogSchema = z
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
        ...fieldsOf(z.string().nullable(), 'originator', 'enqueue-id', 'message'),
      }),
    ),
  })
  .meta({ id: 'AuditLog' });
