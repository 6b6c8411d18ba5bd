import { z } from '@hono/zod-openapi';
import { countFields, flagFields, timeField } from '../catalog/index.js';
import { incidentStatusFields } from '../crawl/index.js';
import { deliveryStatusFields } from '../delivery/index.js';
import { embeddingStatusFields } from '../embedding/index.js';
import { enqueueStatusFields } from '../enqueue/index.js';
import { replicationStatusFields } from '../replication/index.js';

const seconds = timeField();
const serviceStatus = z.enum(['running', 'stopped']);
const threads = z.array(z.object({ url: z.string(), state: z.string(), age: z.number() }));
const hops = z.array(z.object(countFields('hop', 'n')));

export const crawlerStatus = z
  .object({
    version: z.string(),
    id: z.string(),
    host: z.string(),
    time: seconds,
    'stopping-time': seconds.optional(),
    'expected-stop-time': seconds.optional(),
    ...countFields('n-input', 'n-output', 'n-errors', 'n-error-rows', 'n-http-errors', 'n-http-location', 'n-filtered'),
    ...countFields('n-robots', 'n-pending', 'n-pending-internal', 'n-awaiting-index-input', 'n-awaiting-index-reply'),
    ...countFields('conversion-time', 'n-sub', 'n-bytes', 'n-dl-bytes', 'n-redirect', 'n-duplicates', 'n-deleted'),
    ...countFields('n-cache-complete', 'converted-size', 'elapsed', 'this-elapsed'),
    ...flagFields('resume', 'idle', 'final', 'performing-vacuum', 'from-cache', 'upgrade-schema', 'read-only'),
    'n-reindexed': z.int().optional().describe('During an upgrade, the documents that the new search index has so far'),
    complete: z
      .enum(['complete', 'aborted', 'unexpected', 'docs-limit', 'urls-limit', 'input-urls-limit', 'time-limit'])
      .optional(),
    error: z.string().optional(),
    'config-md5': z.string(),
    'service-status': serviceStatus,
    'converter-timings': z.array(
      z.object({ 'timing-name': z.string(), ...countFields('n', 'n-errors', 'ms', 'bytes-in', 'bytes-out') }),
    ),
    'crawl-thread': threads,
    'crawler-status': z.array(
      z.object({
        id: z.string(),
        host: z.string(),
        time: seconds,
        'this-elapsed': z.int(),
        'service-status': serviceStatus,
        ...flagFields('idle', 'final'),
        'crawl-thread': threads,
      }),
    ),
    'crawl-hops-output': hops,
    'crawl-hops-input': hops,
    queues: z.array(
      z.object({
        host: z.string(),
        pending: z.int(),
        'next-time': seconds,
        delay: z.number(),
        health: z.enum(['ok', 'paused', 'dead']),
        reason: z.string().optional(),
      }),
    ),
    collection: z.string(),
    'awaited-seed': z.string().optional(),
    ...countFields('session', 'round', 'n-documents', 'n-hosts-pending', 'n-shells', 'time-left'),
    workers: z.array(z.object({ id: z.string(), fetched: z.int() })),
    outcomes: z.record(z.string(), z.int()),
    'pages-per-second': z.number(),
    'bytes-per-second': z.number(),
    'expected-finish-time': seconds.optional(),
    'next-round-time': seconds.optional(),
    ...incidentStatusFields(),
    ...deliveryStatusFields(),
    ...embeddingStatusFields(),
    ...enqueueStatusFields(),
    ...replicationStatusFields(),
  })
  .meta({ id: 'CrawlerStatus' });
