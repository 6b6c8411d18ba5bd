import { hostname } from 'node:os';
import { z } from 'zod';
import type { OpenCollection } from '../crawl/open-collection.js';
import { AddressGuard, createSend } from '../http/index.js';
import { MAX_URL_LENGTH, messageOf, type Send, UsageError } from '../model/index.js';
import type { Settings } from '../settings/index.js';
import type { FeedPage, Following } from './protocol.js';

const count = z.int().min(0);
const text = z.string().nullable();

/** Content is checked only for what the store relies on, since a program's document hook may have shaped it. */
const content = z.looseObject({
  title: z.string(),
  text: z.string(),
  markdown: z.string(),
  contentType: z.string(),
  language: text.optional(),
});
const record = z.object({
  key: z.string().max(MAX_URL_LENGTH + 25),
  flags: count,
  hops: count,
  fetchedAt: count.nullable(),
  bytes: count.nullable(),
  characters: count.nullable(),
  sourceHash: text,
  contentHash: text,
  vseKey: text,
});
const entry = z.object({
  seq: count.min(1),
  id: z.string().regex(/^[\da-f]{24}(-\d{1,9})?$/),
  batch: count.nullable(),
  document: z.object({ url: z.string(), changedAt: count.max(8.64e15), content, record }).nullable(),
});

export const feedPageSchema = z.object({
  entries: z.array(entry),
  restarted: z.boolean(),
  next: z.object({ sourceId: z.string().max(100), position: count, anchor: z.string().max(100) }),
  head: count,
  documents: count.nullable(),
  transformed: z.boolean().optional(),
});

/** The address of a collection, given as that or as its server's when it has the follower's own name. */
export function sourceUrl(typed: string, ownName: string): string {
  const url = URL.parse(typed.trim());
  if (!url || !/^https?:$/.test(url.protocol))
    throw new UsageError('url is not a URL. Write it like https://example.com:7346/api/collections/docs.', 'url');
  if (url.username || url.password || url.search)
    throw new UsageError("url cannot carry a login or a query. Give the source's token as token.", 'url');
  const base = url.origin + url.pathname.replace(/\/+$/, '');
  return /\/api\/collections\/[^/]+$/.test(base) ? base : `${base}/api/collections/${ownName}`;
}

function parsePage(body: string, url: string): FeedPage {
  let value: unknown;
  try {
    value = JSON.parse(body);
  } catch {
    throw new UsageError(`${url} is not a Seine collection: its answer is not JSON.`, 'url');
  }
  const { data, error } = feedPageSchema.safeParse(value);
  if (data) return data as FeedPage;
  throw new UsageError(`${url} sent a page that cannot be used, at ${error.issues[0]?.path.join('.')}.`, 'url');
}

/** Reads a source's feed. No error repeats what the source said, because that could hold the key. */
export class SourceClient {
  readonly #guard: AddressGuard;
  readonly #send: Send;
  readonly #name: string;

  /** An API caller names the source, so only the operator's ranges open a private address. */
  constructor({ name, allowPrivate }: OpenCollection, settings: Settings) {
    this.#name = `${hostname()}/${name}`;
    this.#guard = new AddressGuard([...settings.allowPrivate, ...allowPrivate], () => false);
    this.#send = createSend(this.#guard, settings);
  }

  /** With nothing new, the source holds its answer back for up to `wait` milliseconds. */
  async read(
    {
      id,
      url,
      stage,
      received,
    }: Pick<Following, 'id' | 'url' | 'received'> & { stage: Following['stage'] | 'probing' },
    key: string,
    wait: number,
    signal: AbortSignal,
  ): Promise<FeedPage> {
    const { status, body } = await this.#send({
      method: 'POST',
      url: `${url}/feed`,
      headers: { authorization: `Bearer ${key}`, 'content-type': 'application/json' },
      body: JSON.stringify({ follower: { id, name: this.#name, stage }, from: received, wait }),
      timeout: stage === 'probing' ? 15_000 : 120_000,
      signal,
    }).catch((error: unknown) => {
      throw new UsageError(`The source cannot be reached: ${messageOf(error)}`, 'url');
    });
    if (status === 200) return parsePage(body, url);
    if (status === 401)
      throw new UsageError(`${url} refused the token. Ask for the rebase with the right one.`, 'token');
    throw new UsageError(status === 404 ? `There is no collection at ${url}.` : `${url} answered ${status}.`, 'url');
  }

  close(): void {
    this.#guard.close();
  }
}
