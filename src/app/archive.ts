import {
  type CaptureRow,
  captureDigest,
  captureWriter,
  readCapture,
  type Store,
  type WithRetries,
} from '../crawl/index.js';
import { type Original, WarcWriter } from '../export/index.js';
import type { Exchange, FetchRequest } from '../model/index.js';

/**
 * Writes a crawl's exchanges to WARC files. A 304 can be replayed only if its record names the one with the body, so a
 * request stays conditional only if the archive has the very version that it asks about.
 */
export class Archive {
  readonly #writer: WarcWriter;
  readonly #folder: string;
  readonly #store: Store;
  readonly #withRetries: WithRetries;
  readonly #unsaved = new Map<string, CaptureRow>();

  private constructor(writer: WarcWriter, folder: string, store: Store, withRetries: WithRetries) {
    this.#writer = writer;
    this.#folder = folder;
    this.#store = store;
    this.#withRetries = withRetries;
  }

  static async open(folder: string, maxFileBytes: number, store: Store, withRetries: WithRetries): Promise<Archive> {
    return new Archive(await WarcWriter.open(folder, maxFileBytes), folder, store, withRetries);
  }

  /** Makes a request with `get`, and archives it. */
  async fetch(request: FetchRequest, get: (request: FetchRequest) => Promise<Exchange>): Promise<Exchange> {
    if (request.unarchived) return get(request);
    const { url, stream } = request;
    const confirmed = await this.#originalOf(request);
    const pieces: Uint8Array[] = [];
    const exchange = await get({
      ...request,
      ...(!confirmed && { etag: null, lastModified: null }),
      ...(stream && {
        stream(piece) {
          pieces.push(piece);
          return stream(piece);
        },
      }),
    });
    if (exchange.failure) return exchange;

    const reply = stream ? { ...exchange, body: Buffer.concat(pieces) } : exchange;
    const original = await this.#writer.write(url, reply, Date.now(), confirmed);
    const { etag, 'last-modified': lastModified } = reply.headers;
    if (reply.status < 300 && (etag || lastModified)) {
      const id = captureDigest(url);
      const version = captureDigest(this.#folder, etag, lastModified);
      this.#unsaved.set(id, { id, version, original: JSON.stringify(original) });
    }
    return exchange;
  }

  /** The files reach the disk first, so that the store never names a record that a crash has lost. */
  async flush(): Promise<void> {
    const rows = [...this.#unsaved.values()];
    this.#unsaved.clear();
    await this.#writer.flush();
    if (rows.length) await this.#withRetries(() => this.#store.use(captureWriter).save(rows));
  }

  close(): Promise<void> {
    return this.#writer.close();
  }

  async #originalOf({ url, etag, lastModified }: FetchRequest): Promise<Original | undefined> {
    if (!etag && !lastModified) return;
    const row = await this.#withRetries(() => readCapture(this.#store.db, captureDigest(url)));
    return row?.version === captureDigest(this.#folder, etag, lastModified) ? JSON.parse(row.original) : undefined;
  }
}
