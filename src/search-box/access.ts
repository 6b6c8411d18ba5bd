import type { Context, MiddlewareHandler, Next } from 'hono';
import { LRUCache } from 'lru-cache';
import type { Collections, OpenCollection } from '../crawl/index.js';
import { clock, JobError, UsageError } from '../model/index.js';
import { type Env, RequestError } from '../routing/index.js';
import { KEY_FORMAT } from './key/operations.js';
import { allowsOrigin } from './key/origins.js';
import { type KeyState, readKeyState } from './key/stored-key.js';
import { SearchLog } from './log/search-log.js';
import { checkCost } from './query-cost.js';
import { RateLimiter } from './rate-limiter.js';
import { visitorOf } from './visitor.js';

const SEARCH_PATH = /^\/api\/collections\/([^/]+)\/search$/;
const METHODS = ['GET', 'HEAD', 'OPTIONS'];
/** All visitors together may search as often as this many could, which bounds a flood from many addresses. */
const BUSIEST_VISITORS = 20;
const UNKNOWN_KEYS_PER_MINUTE = 60;

/** A wrong key, a missing collection and one without a key get the same answer. */
const unknownKey = () =>
  new RequestError('unauthorized', "This is not the collection's search key. It may have been rotated or revoked.");

function refuseIfSuspended({ unapproved }: KeyState): void {
  if (unapproved.length)
    throw new RequestError('forbidden', "The search key is suspended. Its owner's console says why.");
}

/** Returns the collection that the key belongs to, if it does. */
async function openWith(collections: Collections, name: string, key: string) {
  try {
    const collection = await collections.get(name);
    const state = await readKeyState(collection.store.db);
    return state.stored?.key === key ? { collection, state, ...state.stored } : undefined;
  } catch (error) {
    if (error instanceof UsageError || (error instanceof JobError && error.code === 'not-found')) return;
    throw error;
  }
}

/** A request with no Origin comes from a page of this server's own origin, or from a program, which could claim any. */
function checkOrigin(c: Context<Env>, origins: string[]): void {
  const origin = c.req.header('origin');
  c.env.outgoing.setHeader('vary', 'origin');
  if (origin === undefined) return;
  if (!allowsOrigin(origins, origin))
    throw new RequestError(
      'forbidden',
      "The search key may not be used from this origin. Add it to the key's origins.",
    );
  c.env.outgoing.setHeader('access-control-allow-origin', origin);
  c.env.outgoing.setHeader('access-control-expose-headers', 'retry-after');
}

const preflight = (c: Context<Env>): Response =>
  c.body(null, 204, {
    'access-control-allow-methods': 'GET',
    'access-control-allow-headers': '*',
    'access-control-max-age': '600',
  });

interface Reply {
  total: number;
  partial: boolean;
  facets: Record<string, unknown[]>;
  notice?: string;
}

function noteSearch(collection: OpenCollection, visitor: string, parameters: URLSearchParams, reply: Reply) {
  // A further page belongs to a search that has been counted already.
  if (parameters.get('after')) return;
  const { total, partial, facets } = reply;
  // If a facet has values, it is a filter that left nothing, and the site does not lack the page.
  if (!total && parameters.has('filter') && Object.values(facets).some(({ length }) => length)) return;
  const search = { query: parameters.get('q') ?? '', results: total, partial };
  collection.service(SearchLog).note(visitor, search);
}

/** The errors of a database name files and servers, so a key's holder is told only that search is down. */
const forThePublic = (cause: unknown): Error =>
  cause instanceof UsageError || cause instanceof RequestError
    ? cause
    : Object.assign(new RequestError('unavailable', 'Search is not available now. Try again later.'), { cause });

/**
 * Lets a request with `?key=` into its collection's search route, within the key's limits. Every other request, with
 * or without a key, is left to `authenticate`.
 */
export function withSearchKeys(collections: Collections, authenticate: MiddlewareHandler<Env>): MiddlewareHandler<Env> {
  const limiter = new RateLimiter();
  /** Keys that have worked. Trying any other may open a database, so that has a low limit of its own. */
  const known = new LRUCache<string, true>({ max: 10_000 });

  function limit(c: Context<Env>, bucket: string, perMinute: number, cost: 0 | 1 = 1): void {
    const seconds = limiter.take(bucket, perMinute, clock(), cost);
    if (!seconds) return;
    c.env.outgoing.setHeader('retry-after', seconds);
    throw new RequestError('rate-limited', `There are too many searches. Try again in ${seconds} s.`);
  }

  async function admit(c: Context<Env>, visitor: string, name: string, key: string) {
    if (!KEY_FORMAT.test(key)) throw unknownKey();
    const id = `${key} ${name}`;
    // Only a wrong key is charged, so that the first searches after a start can all come at once.
    if (!known.get(id)) limit(c, `unknown ${visitor}`, UNKNOWN_KEYS_PER_MINUTE, 0);
    const opened = await openWith(collections, name, key);
    if (!opened) {
      known.delete(id);
      limit(c, `unknown ${visitor}`, UNKNOWN_KEYS_PER_MINUTE);
      throw unknownKey();
    }
    known.set(id, true);
    checkOrigin(c, opened.origins);
    return opened;
  }

  async function search(c: Context<Env>, next: Next, name: string, key: string): Promise<Response | undefined> {
    const visitor = visitorOf(c.env.incoming.socket.remoteAddress ?? '', c.req.header('x-forwarded-for'));
    const { collection, state, rateLimit } = await admit(c, visitor, name, key);
    if (c.req.method === 'OPTIONS') return preflight(c);
    limit(c, `visitor ${name} ${visitor}`, rateLimit);
    refuseIfSuspended(state);
    const url = new URL(c.req.url);
    checkCost(url.searchParams);
    limit(c, `collection ${name}`, rateLimit * BUSIEST_VISITORS);

    // The route refuses a parameter that it does not know.
    url.searchParams.delete('key');
    c.req.raw = new Request(url, c.req.raw);
    await next();
    if (c.error) throw c.error;
    // Credentials may have been added, and a page fetched with them, while the search waited for its turn.
    refuseIfSuspended(await readKeyState(collection.store.db));
    const { notice, ...reply } = (await c.res.clone().json()) as Reply;
    noteSearch(collection, visitor, url.searchParams, reply);
    // A notice names the operator's servers.
    if (notice) c.res = new Response(JSON.stringify(reply), c.res);
  }

  return (c, next) => {
    const name = SEARCH_PATH.exec(c.req.path)?.[1];
    const key = name && METHODS.includes(c.req.method) && c.req.query('key');
    if (!key) return authenticate(c, next);
    return search(c, next, name, key).catch((error: unknown) => Promise.reject(forThePublic(error)));
  };
}
