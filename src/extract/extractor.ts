import { EventEmitter, once } from 'node:events';
import { availableParallelism } from 'node:os';
import { type PackedContent, unpack } from '../model/index.js';
import { type ExtractResult, type ExtractSettings, extractSettingsOf, type Source } from './extraction.js';
import { FORMATS } from './formats.js';
import { mediaTypeOf } from './media-type.js';
import { Pool } from './workers/pool.js';
import { startProcess } from './workers/process-runner.js';
import type { Task, TaskResult } from './workers/task.js';
import { startThread } from './workers/thread-runner.js';

/** A thread queues enough tasks to stay busy through a long commit on the main thread. */
const THREADS = { start: startThread, depth: 128, idleMs: Number.POSITIVE_INFINITY };
const PROCESSES = { start: startProcess, depth: 1, idleMs: 5000 };
const MAX_FILE_PROCESSES = 2;
const MAX_WAITING_FILE_BYTES = 64 * 2 ** 20;
/**
 * Only a thread's heap can be capped, and one large allocation past the cap aborts the whole process. A thread
 * therefore gets only sources that cannot reach the limit. The worst markup takes about 40 times its size to parse, and
 * the output is bounded as it is written.
 */
const THREAD_SHARE = 1 / 80;

/**
 * Turns bytes into documents, off the main thread. Pages go to threads. Other files and very large pages go to child
 * processes, where all their memory can be limited. Each kind has its own pool, so a slow file holds up no page.
 */
export class Extractor {
  readonly #pages: Pool;
  readonly #largePages: Pool;
  readonly #files: Pool;
  readonly #threadBytes: number;
  readonly #events = new EventEmitter<{ converted: [] }>();
  #fileBytes = 0;

  constructor(given: ExtractSettings) {
    const settings = extractSettingsOf(given);
    const size = settings.extractThreads ?? Math.min(Math.max(availableParallelism() - 1, 1), 8);
    this.#threadBytes = settings.convertMemoryMb * 2 ** 20 * THREAD_SHARE;
    this.#pages = new Pool({ ...THREADS, size }, settings);
    this.#largePages = new Pool({ ...PROCESSES, size: 1 }, settings);
    this.#files = new Pool({ ...PROCESSES, size: Math.min(size, MAX_FILE_PROCESSES) }, settings);
  }

  /** Starts the threads now, so that the first pages need not wait for them. */
  warmUp(): void {
    this.#pages.warmUp();
  }

  /**
   * A bad source gives a failure in the result. The call rejects, with a JobError, only after `close` or when a
   * converter cannot start. `source.bytes` must not change until the call settles.
   */
  async extract(source: Source): Promise<ExtractResult> {
    const result = await this.extractPacked(source);
    return result.failure
      ? result
      : { ...result, extraction: { ...result.extraction, content: unpack(result.extraction.content) } };
  }

  /** Works like `extract`, but leaves the text as UTF-8 for callers that only store it. */
  async extractPacked(source: Source): Promise<ExtractResult<PackedContent>> {
    const { url, contentType, bytes } = source;
    const { name, format } = mediaTypeOf(source);
    if (!format) {
      return {
        failure: { outcome: 'unwanted-type', detail: `Seine has no converter for ${name}` },
        conversion: { converter: 'none', ms: 0, bytesIn: bytes.length, bytesOut: 0 },
      };
    }
    const task = { url, contentType, bytes, format, mediaType: name };
    if (FORMATS[format].expands) return this.#convertFile(task);
    return (bytes.length > this.#threadBytes ? this.#largePages : this.#pages).run(task);
  }

  /** Resolves when few enough files await conversion for another large file to be downloaded. */
  async waitForFileCapacity(): Promise<void> {
    while (this.#fileBytes > MAX_WAITING_FILE_BYTES) await once(this.#events, 'converted');
  }

  async #convertFile(task: Task): Promise<TaskResult> {
    this.#fileBytes += task.bytes.length;
    try {
      return await this.#files.run(task);
    } finally {
      this.#fileBytes -= task.bytes.length;
      this.#events.emit('converted');
    }
  }

  async close(): Promise<void> {
    for (const pool of [this.#pages, this.#largePages, this.#files]) pool.close();
  }
}
