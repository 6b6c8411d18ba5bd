import type { Collection } from '../app/collection.js';
import { seedUrl } from '../app/configuration.js';
import { firstFailure } from '../enqueue/answer.js';
import { readRequest } from '../enqueue/protocol/request.js';
import {
  type EnqueueFormat,
  type EnqueueResponse,
  Refusal,
  writeEnqueueResponse,
} from '../enqueue/protocol/response.js';
import { parseEnqueue } from '../enqueue/protocol/syntax.js';
import { enqueueNode } from '../enqueue/service.js';
import { counted, JobError, UsageError } from '../model/index.js';
import { commandLine, type LocationFlags, withCollection } from './location.js';
import { interruption, write } from './terminal.js';

interface EnqueueFlags extends LocationFlags {
  file?: string;
  synchronization?: string;
  enqueueType?: string;
}

/** The file is checked by itself, so that a bad one makes no collection and its errors count its own nodes. */
async function readDocument(path: string): Promise<{ format: EnqueueFormat; root: object }> {
  const { format, text } = await (await import('../enqueue/protocol/file.js')).readEnqueueFile(path);
  try {
    const root = parseEnqueue(format, text);
    readRequest(root);
    return { format, root: { node: 'crawl-urls', ...(root as object) } };
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    await write(writeEnqueueResponse(error.response, format));
    throw new UsageError(`${path === '-' ? 'Standard input' : path}: ${error.message}`, 'file');
  }
}

function conclude(response: EnqueueResponse, flags: EnqueueFlags): void {
  const { error, message = '', 'n-offline': offline, 'n-failed': failed } = response;
  if (error === 'database' || error === 'read-only' || error === 'terminating') throw new JobError('failed', message);
  if (error) throw new UsageError(message, 'file');
  if (offline) {
    const waiting = counted(offline, 'item waits', 'items wait');
    console.error(`No crawler is running, so ${waiting} in the offline queue. Run: ${commandLine(flags, 'crawl')}`);
  }
  const first = firstFailure(response);
  if (!first) return;
  const subject = first.url ?? first['vse-key'] ?? first.vertex ?? first.name ?? first.node;
  throw new JobError('failed', `${counted(failed || 1, 'item')} failed. The first is ${subject}: ${first.message}`);
}

export async function enqueue(urls: string[], flags: EnqueueFlags): Promise<void> {
  if (!urls.length && flags.enqueueType)
    throw new UsageError('--enqueue-type is for URLs on the command line. In a file, set enqueue-type on a crawl-url.');
  if (!urls.length && flags.file === undefined)
    throw new UsageError('There is nothing to enqueue. Give a URL, or an XML or JSON document with --file.');
  const items = urls.map((url) => ({ node: 'crawl-url', url: seedUrl(url, 'url'), 'enqueue-type': flags.enqueueType }));
  const document = flags.file === undefined ? undefined : await readDocument(flags.file);
  const request = { synchronization: flags.synchronization, items: document ? [document.root, ...items] : items };

  const send = async (collection: Collection): Promise<EnqueueResponse> => {
    if (!(await collection.store.reports.configuration())) await collection.configure({}, 'operator');
    // The process ends with the call, so even `none` waits here for the commit, and learns if that failed.
    let lost: string | undefined;
    collection.events.on('event', (event) => {
      if (event.type === 'notice') lost = event.message;
    });
    const response = await enqueueNode(collection, request, { caller: 'operator', signal: interruption() });
    await collection.enqueueService?.flush();
    return lost === undefined ? response : new Refusal('database', lost).response;
  };
  const response = await withCollection(flags, send, true).catch((error: unknown) => {
    if (error instanceof JobError) return new Refusal('database', error.message).response;
    throw error;
  });
  await write(writeEnqueueResponse(response, document?.format ?? 'json'));
  conclude(response, flags);
}
