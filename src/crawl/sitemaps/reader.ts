import { pipeline, Readable, type Transform } from 'node:stream';
import { createGunzip } from 'node:zlib';
import { DecodeStream } from 'encoding-sniffer';
import { SitemapEntries, type SitemapEntry, type SitemapReader } from './entries.js';
import { textReader } from './text.js';
import { xmlReader } from './xml.js';

/** The protocol sets this limit, which applies both before and after decompression. */
export const MAX_SITEMAP_BYTES = 50 * 1024 * 1024;
const BATCH = 1000;
const SLICE = 64 * 1024;

/** Records why the input ended early. Stages record a problem instead of throwing, so that earlier entries are read. */
interface Ending {
  warning?: string;
  thrown?: { error: unknown };
}

async function* capped(chunks: AsyncIterable<Uint8Array>, ending: Ending): AsyncGenerator<Uint8Array> {
  let room = MAX_SITEMAP_BYTES;
  for await (const chunk of chunks) {
    const kept = chunk.subarray(0, room);
    for (let at = 0; at < kept.length; at += SLICE) yield kept.subarray(at, at + SLICE);
    room -= chunk.length;
    if (room < 0) {
      ending.warning = 'only the first 50 MB of the sitemap were read';
      return;
    }
  }
}

/** Holds back the first bytes until there are enough to recognise gzip. */
async function* received(chunks: AsyncIterable<Uint8Array>, ending: Ending): AsyncGenerator<Uint8Array> {
  let head: Uint8Array | undefined = new Uint8Array();
  try {
    for await (const chunk of capped(chunks, ending)) {
      const bytes: Uint8Array = head ? Buffer.concat([head, chunk]) : chunk;
      head = head && bytes.length < 2 ? bytes : undefined;
      if (!head) yield bytes;
    }
  } catch (error) {
    ending.thrown = { error };
  }
}

async function* unzipped(chunks: AsyncGenerator<Uint8Array>, ending: Ending): AsyncGenerator<Uint8Array> {
  const { done, value: first } = await chunks.next();
  if (done) return;
  async function* whole() {
    try {
      yield first;
      yield* chunks;
    } finally {
      await chunks.return(undefined);
    }
  }
  if (first[0] !== 0x1f || first[1] !== 0x8b) return yield* whole();
  try {
    yield* capped(piped(whole(), createGunzip()), ending);
  } catch {
    ending.warning ??= "the sitemap's gzip data is damaged or cut short";
  }
}

/** The callback is empty because errors reach whoever reads the result. */
const piped = (chunks: AsyncIterable<Uint8Array>, through: Transform): Transform =>
  pipeline(Readable.from(chunks, { objectMode: false }), through, () => {});

/**
 * Streams the URLs of a sitemap, sitemap index, feed or text list, and detects the format and gzip from the content. No
 * content makes it throw. An error from `chunks` is rethrown after the entries that came before it.
 */
export async function* readSitemap(
  chunks: AsyncIterable<Uint8Array>,
  url: string,
): AsyncGenerator<SitemapEntry[], { warnings: string[]; recognised: boolean }> {
  const entries = new SitemapEntries(url);
  const ending: Ending = {};
  const bytes = unzipped(received(chunks, ending), ending);
  const texts: AsyncIterable<string> = piped(bytes, new DecodeStream({ defaultEncoding: 'utf-8' }));
  let reader: SitemapReader | undefined;

  for await (const text of texts) {
    if (!reader && text.trim()) reader = text.trimStart().startsWith('<') ? xmlReader(entries) : textReader(entries);
    reader?.write(text);
    while (entries.found.length >= BATCH) yield entries.found.splice(0, BATCH);
    if (entries.stopped) break;
  }
  if (ending.warning) entries.stop(ending.warning);
  else if (!ending.thrown) reader?.end();
  while (entries.found.length > 0) yield entries.found.splice(0, BATCH);
  if (ending.thrown && !entries.stopped) throw ending.thrown.error;
  return { warnings: entries.warnings, recognised: entries.recognised };
}
