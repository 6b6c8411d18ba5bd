import { PassThrough } from 'node:stream';
import type { Exchange, FetchRequest } from '../../model/index.js';
import type { Listing } from '../frontier/sync.js';

/**
 * Fetches a sitemap and stores its entries as they arrive. Its record stays queued until the end, so after a crash it
 * is read again, and the entries that are already stored change nothing.
 */
export async function streamSitemap(
  request: Omit<FetchRequest, 'maxBytes'>,
  get: (request: FetchRequest) => Promise<Exchange>,
  store: (entries: Listing['entries']) => Promise<void>,
): Promise<{ exchange: Exchange; summary: string }> {
  // Most hosts have none, so the reader is loaded only for one that does.
  const pipe = new PassThrough();
  let reading: Promise<string> | undefined;
  const read = async (): Promise<string> => {
    const { readSitemap } = await import('./reader.js');
    const batches = readSitemap(pipe, request.url);
    for (let count = 0; ; ) {
      const next = await batches.next();
      if (next.done)
        return next.value.recognised ? [`${count} entries`, ...next.value.warnings].join('; ') : 'it is no sitemap';
      count += next.value.length;
      await store(next.value);
    }
  };
  const stream = (chunk: Uint8Array): Promise<void> => {
    reading ??= read().finally(() => pipe.destroy());
    reading.catch(() => {});
    return new Promise((resolve) => {
      if (pipe.destroyed || pipe.write(chunk)) return resolve();
      const go = (): void => {
        pipe.off('drain', go).off('close', go);
        resolve();
      };
      pipe.on('drain', go).on('close', go);
    });
  };
  try {
    // One byte past the protocol's limit, so that the reader sees the limit passed and says so.
    const exchange = await get({ ...request, maxBytes: 50 * 2 ** 20 + 1, stream });
    if (exchange.failure) return { exchange, summary: '' };
    pipe.end();
    return { exchange, summary: (await reading) ?? 'it is empty' };
  } finally {
    // A download that broke off may end in half a URL, which must not be read as a whole one.
    pipe.destroy();
  }
}
