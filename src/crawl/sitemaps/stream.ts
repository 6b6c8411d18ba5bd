import { PassThrough } from 'node:stream';
import { CHILD_SITEMAP, type Exchange, type FetchRequest, type LinkList, packLinks } from '../../model/index.js';
import type { Listing } from '../frontier/sync.js';

export interface SitemapResult {
  summary?: string;
  linkList?: LinkList;
}

/**
 * Fetches a sitemap and stores its entries as they arrive. Its record stays queued until the end, so after a crash it
 * is read again, and the entries that are already stored change nothing.
 */
export async function streamSitemap(
  request: Omit<FetchRequest, 'maxBytes'>,
  get: (request: FetchRequest) => Promise<Exchange>,
  store: (entries: Listing['entries']) => Promise<void>,
): Promise<Exchange & SitemapResult> {
  const pipe = new PassThrough();
  const listed: { url: string; rel: string }[] = [];
  let reading: Promise<string> | undefined;
  const read = async (): Promise<string> => {
    // Most hosts have no sitemap, so the reader is loaded only when it is needed.
    const { readSitemap } = await import('./reader.js');
    const batches = readSitemap(pipe, request.url);
    for (let count = 0; ; ) {
      const next = await batches.next();
      if (next.done)
        return next.value.recognised ? [`${count} entries`, ...next.value.warnings].join('; ') : 'it is no sitemap';
      count += next.value.length;
      for (const { url, sitemap } of next.value) listed.push({ url, rel: sitemap ? CHILD_SITEMAP : '' });
      await store(next.value);
    }
  };
  const stream = (chunk: Uint8Array): Promise<void> => {
    reading ??= read().finally(() => pipe.destroy());
    reading.catch(() => {});
    return new Promise((resolve) => {
      if (pipe.destroyed || pipe.write(chunk)) return resolve();
      const resume = (): void => {
        pipe.off('drain', resume).off('close', resume);
        resolve();
      };
      pipe.on('drain', resume).on('close', resume);
    });
  };
  try {
    // The extra byte lets the reader see that the protocol's limit was passed, and say so.
    const exchange = await get({ ...request, maxBytes: 50 * 2 ** 20 + 1, stream });
    if (exchange.failure) return exchange;
    pipe.end();
    return { ...exchange, summary: (await reading) ?? 'it is empty', linkList: packLinks(listed) };
  } finally {
    // A download that broke off may end in half a URL, which must not be read as a whole one.
    pipe.destroy();
  }
}
