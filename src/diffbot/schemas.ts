import { z } from '@hono/zod-openapi';
import type { Job } from './job.js';

const each = <const Name extends string, Type extends z.ZodType>(type: Type, ...names: Name[]) =>
  Object.fromEntries(names.map((name) => [name, type])) as Record<Name, Type>;

const job = z
  .object({
    type: z.enum(['crawl', 'bulk']),
    jobStatus: z.object({ status: z.int(), message: z.string() }),
    seeds: z.string().exactOptional(),
    customHeaders: z.record(z.string(), z.string()).describe('With their values masked'),
    ...each(z.string(), 'name', 'apiUrl', 'downloadJson', 'downloadUrls', 'notifyEmail', 'notifyWebhook'),
    ...each(
      z.string(),
      'urlCrawlPattern',
      'urlCrawlRegEx',
      'urlProcessPattern',
      'urlProcessRegEx',
      'pageProcessPattern',
    ),
    ...each(z.int(), 'jobCreationTimeUTC', 'jobCompletionTimeUTC', 'roundStartTime', 'currentTime', 'currentTimeUTC'),
    ...each(z.int(), 'objectsFound', 'urlsHarvested', 'roundsCompleted', 'sentJobDoneNotification'),
    ...each(z.int(), 'pageCrawlAttempts', 'pageCrawlSuccesses', 'pageCrawlSuccessesThisRound'),
    ...each(z.int(), 'pageProcessAttempts', 'pageProcessSuccesses', 'pageProcessSuccessesThisRound'),
    ...each(z.int(), 'maxHops', 'maxRounds', 'maxToCrawl', 'maxToProcess', 'seedRecrawlFrequency'),
    ...each(z.int(), 'obeyRobots', 'onlyProcessIfNew', 'restrictDomain', 'useProxies', 'useCanonical'),
    ...each(z.number(), 'repeat', 'crawlDelay'),
  })
  .meta({ id: 'DiffbotJob' }) satisfies z.ZodType<Job>;

export const jobAnswer = z.object({ response: z.string().optional(), jobs: z.array(job).optional() });

export const objects = z.array(
  z
    .looseObject(each(z.string(), 'type', 'title', 'pageUrl', 'text', 'diffbotUri', 'docId', 'parentUrlDocId'))
    .meta({ id: 'DiffbotObject' }),
);

export const failure = z
  .object({ errorCode: z.int().describe('The HTTP status'), error: z.string(), field: z.string().optional() })
  .meta({ id: 'DiffbotError' });
