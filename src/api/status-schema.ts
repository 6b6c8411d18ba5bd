import { z } from '@hono/zod-openapi';
import { INCIDENT_CAUSES } from '../model/index.js';
import { FOLLOWER_STAGES } from '../replication/protocol.js';

const count = z.int();
const seconds = z.int().describe('Seconds since the epoch');
const serviceStatus = z.enum(['running', 'stopped']);
const counts = <const Name extends string>(...names: Name[]) =>
  Object.fromEntries(names.map((name) => [name, count])) as Record<Name, typeof count>;
/** A flag appears, with its own name as its value, only while it is true. */
const flags = <const Name extends string>(...names: Name[]) =>
  Object.fromEntries(names.map((name) => [name, z.literal(name).optional()])) as {
    [One in Name]: z.ZodOptional<z.ZodLiteral<One>>;
  };

const threads = z.array(z.object({ url: z.string(), state: z.string(), age: z.number() }));
const hops = z.array(z.object(counts('hop', 'n')));

const link = { state: z.enum(FOLLOWER_STAGES), ...flags('connected') };
const remotes = {
  'crawl-remote-status': z.array(
    z.object({
      url: z.string(),
      ...link,
      position: count.optional(),
      applied: count.optional(),
      head: count.optional(),
      'last-contact-time': seconds.optional(),
      error: z.string().optional(),
    }),
  ),
  'crawl-client-status': z.array(
    z.object({
      id: z.string(),
      name: z.string(),
      ...link,
      ...counts('position', 'head'),
      'last-contact-time': seconds,
    }),
  ),
};

export const incident = z
  .object({
    host: z.string(),
    folder: z.string().describe('The URL with which all of its pages begin'),
    cause: z.enum(INCIDENT_CAUSES),
    since: z.string().describe('ISO 8601 UTC'),
    pages: count,
    sampleUrl: z.string(),
    detail: z.string().describe('What the sample URL answered'),
    message: z.string().describe('All of this in sentences'),
    accept: z.string().describe('The command that accepts it'),
  })
  .meta({ id: 'Incident' });

export const crawlerStatus = z
  .object({
    version: z.string(),
    id: z.string(),
    host: z.string(),
    time: seconds,
    'stopping-time': seconds.optional(),
    'expected-stop-time': seconds.optional(),
    ...counts('n-input', 'n-output', 'n-errors', 'n-error-rows', 'n-http-errors', 'n-http-location', 'n-filtered'),
    ...counts('n-robots', 'n-pending', 'n-pending-internal', 'n-awaiting-gate', 'n-awaiting-input', 'n-offline-queue'),
    ...counts('n-awaiting-index-input', 'n-awaiting-index-reply', 'conversion-time', 'n-sub', 'n-bytes', 'n-dl-bytes'),
    ...counts('n-redirect', 'n-duplicates', 'n-deleted', 'n-cache-complete', 'converted-size'),
    ...counts('elapsed', 'this-elapsed'),
    ...flags('resume', 'idle', 'final', 'performing-vacuum', 'from-cache', 'upgrade-schema', 'read-only'),
    complete: z
      .enum(['complete', 'aborted', 'unexpected', 'docs-limit', 'urls-limit', 'input-urls-limit', 'time-limit'])
      .optional(),
    error: z.string().optional(),
    'config-md5': z.string(),
    'service-status': serviceStatus,
    'converter-timings': z.array(
      z.object({ 'timing-name': z.string(), ...counts('n', 'n-errors', 'ms', 'bytes-in', 'bytes-out') }),
    ),
    'crawl-thread': threads,
    'crawler-status': z.array(
      z.object({
        id: z.string(),
        host: z.string(),
        time: seconds,
        'this-elapsed': count,
        'service-status': serviceStatus,
        ...flags('idle', 'final'),
        'crawl-thread': threads,
      }),
    ),
    'crawl-hops-output': hops,
    'crawl-hops-input': hops,
    queues: z.array(
      z.object({
        host: z.string(),
        pending: count,
        'next-time': seconds,
        delay: z.number(),
        health: z.enum(['ok', 'paused', 'dead']),
        reason: z.string().optional(),
      }),
    ),
    ...flags('request-rebase', 'receive-rebase', 'sanitize-rebase', 'copy-rebase'),
    ...remotes,
    'crawl-remote-all-status': z.object({ ...counts('n-servers', 'n-clients'), ...remotes }),
    collection: z.string(),
    ...counts('n-expired-groups'),
    ...counts('n-incidents'),
    incidents: z.array(incident),
    'awaited-seed': z.string().optional(),
    ...counts('session', 'round', 'n-documents', 'n-hosts-pending', 'n-held-deletions', 'n-shells', 'time-left'),
    workers: z.array(z.object({ id: z.string(), fetched: count })),
    outcomes: z.record(z.string(), count),
    'pages-per-second': z.number(),
    'bytes-per-second': z.number(),
    'expected-finish-time': seconds.optional(),
    'next-round-time': seconds.optional(),
    sinks: z.array(
      z.object({ name: z.string(), cursor: z.string(), ...counts('behind', 'rejected'), error: z.string().nullable() }),
    ),
    hooks: z.array(z.object({ name: z.string(), error: z.string().nullable() })),
  })
  .meta({ id: 'CrawlerStatus' });
