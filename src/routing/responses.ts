import { Readable } from 'node:stream';
import type { Context } from 'hono';
import type { Env } from './body.js';

/**
 * Streams a file at the reader's pace. An error before the first piece is answered like any other. A later one breaks
 * the connection, so that half a file never looks whole.
 */
export async function download(
  c: Context<Env>,
  file: `${string}.${'csv' | 'json' | 'jsonl'}`,
  pieces: AsyncGenerator<string>,
): Promise<Response> {
  const first = await pieces.next();
  async function* bytes(): AsyncGenerator<Uint8Array> {
    if (first.done) return;
    yield Buffer.from(first.value);
    try {
      for await (const piece of pieces) {
        yield Buffer.from(piece);
        // SQLite answers at once, so without this a fast reader would keep every other request waiting.
        await new Promise(setImmediate);
      }
    } catch (error) {
      c.env.outgoing.destroy();
      throw error;
    }
  }
  return c.body(Readable.toWeb(Readable.from(bytes(), { objectMode: false })) as ReadableStream, 200, {
    'content-type': file.endsWith('.csv') ? 'text/csv; charset=utf-8' : `application/${file.split('.').at(-1)}`,
    'content-disposition': `attachment; filename="${file}"`,
  });
}

/** For a response that waits. It aborts once the response has closed or the server begins to stop. */
export function abortOnClose({ env: { outgoing } }: Context<Env>, stopping: AbortSignal): AbortController {
  const closed = new AbortController();
  const abort = (): void => closed.abort();
  stopping.addEventListener('abort', abort, { signal: closed.signal });
  outgoing.on('close', abort);
  if (stopping.aborted || outgoing.closed) abort();
  return closed;
}
