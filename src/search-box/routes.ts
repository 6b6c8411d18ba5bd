import { z } from '@hono/zod-openapi';
import type { Collections } from '../crawl/index.js';
import { type App, COLLECTION, route, wholeNumber } from '../routing/index.js';
import { changeKey, readKey, revokeKey, rotateKey } from './key/operations.js';
import { SearchLog } from './log/search-log.js';

const origins = z.array(z.string()).describe('The sites whose pages may use the key, such as https://example.com');
const rateLimit = z.int().describe('The searches that one visitor may make in a minute');

const searchKey = z
  .object({
    key: z.string().nullable().describe('Null if the collection has none'),
    origins,
    rateLimit,
    suspended: z.boolean().describe('The key opens nothing until contentIsPublic is given for the new credentials'),
    credentials: z.array(z.string()).describe('The credentials that its documents may have been fetched with'),
  })
  .meta({ id: 'SearchKey' });

const loggedSearch = z
  .object({
    query: z.string(),
    count: z.int(),
    results: z.int().describe('The hits of the latest such search'),
    partial: z.boolean().describe('None of those hits had every word'),
    lastSearched: z.iso.date(),
  })
  .meta({ id: 'LoggedSearch' });

export function addSearchBoxRoutes(app: App, collections: Collections): void {
  const storeOf = async (name: string) => (await collections.get(name)).store;
  const logOf = async (name: string) => (await collections.get(name)).service(SearchLog);
  const key = { path: `${COLLECTION}/search-key`, reply: searchKey };
  const logPath = `${COLLECTION}/search-log`;

  route(app, 'get', {
    ...key,
    id: 'read-search-key',
    summary: 'Read the search key',
    handle: async ({ name }) => readKey(await storeOf(name)),
  });

  route(app, 'put', {
    ...key,
    id: 'put-search-key',
    summary: 'Make a search key, or change its limits',
    body: z.strictObject({
      origins: origins.optional(),
      rateLimit: rateLimit.optional(),
      contentIsPublic: z.boolean().optional().describe('Anybody may read what is crawled with the present credentials'),
      key: z.string().optional().describe("Another collection's key, for this one to have the same"),
    }),
    handle: async ({ name, body }) => changeKey(await storeOf(name), body),
  });

  route(app, 'post', {
    ...key,
    id: 'rotate-search-key',
    path: `${key.path}/rotate`,
    summary: 'Replace the search key with a new one',
    body: z.strictObject({}),
    handle: async ({ name }) => rotateKey(await storeOf(name)),
  });

  route(app, 'delete', {
    ...key,
    id: 'revoke-search-key',
    summary: 'Revoke the search key',
    handle: async ({ name }) => revokeKey(await storeOf(name)),
  });

  route(app, 'get', {
    id: 'read-search-log',
    path: logPath,
    summary: 'List the commonest searches with the key, and those that found nothing',
    query: z.strictObject({ limit: wholeNumber(1, 1000).default(100) }),
    reply: z.object({ commonest: z.array(loggedSearch), unanswered: z.array(loggedSearch) }),
    handle: async ({ name, query }) => (await logOf(name)).read(query.limit),
  });

  route(app, 'delete', {
    id: 'clear-search-log',
    path: logPath,
    summary: 'Forget those searches',
    reply: z.object({ removed: z.int() }),
    handle: async ({ name }) => ({ removed: await (await logOf(name)).clear() }),
  });
}
