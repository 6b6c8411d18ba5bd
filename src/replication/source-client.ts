import { hostname } from 'node:os';
import type { OpenCollection } from '../crawl/index.js';
import { AddressGuard, createSend } from '../http/index.js';
import { messageOf, type Send, UsageError } from '../model/index.js';
import type { Settings } from '../settings/index.js';
import { type FeedPage, feedPageSchema } from './protocol.js';
import type { FollowerNote, Following } from './state.js';

/** The source collection's URL. A server's URL alone means its collection that has the follower's name. */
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
  if (data) return data;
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
    { id, url, stage, received }: Pick<Following, 'id' | 'url' | 'received'> & Pick<FollowerNote, 'stage'>,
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
