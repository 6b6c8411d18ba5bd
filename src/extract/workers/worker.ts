// A conversion thread starts here. It receives the settings first, and then lists of tasks.

import { on } from 'node:events';
import { parentPort } from 'node:worker_threads';
import { buffersOf } from '../../model/index.js';
import type { Converter } from '../converters/converter.js';
import type { ExtractSettings } from '../extraction.js';
import { FORMATS, type Format } from '../formats.js';
import { readHtml } from '../html/read-html.js';
import { convert, withCharset } from './convert.js';
import { LinkNumberer } from './link-table.js';
import type { Report, Task, ThreadReport } from './task.js';

const port = parentPort;
if (!port) throw new Error('This file runs only as a worker thread.');
const report = (message: Report): void => port.postMessage(message);
const numberer = new LinkNumberer();
const loaded = new Map<Format, Converter>([['html', readHtml]]);

const messages = on(port, 'message');
const [settings]: [ExtractSettings] = (await messages.next()).value;
report({ kind: 'loaded' });
for await (const [tasks] of messages)
  for (const task of tasks as Task[]) {
    let read = loaded.get(task.format);
    if (!read) {
      report({ kind: 'loading' });
      read = await FORMATS[task.format].load();
      loaded.set(task.format, read);
      report({ kind: 'loaded' });
    }
    const result = await convert(await withCharset(task), read, settings);
    const links = numberer.number(result.extraction?.links.splice(0) ?? []);
    port.postMessage({ kind: 'done', result, links } satisfies ThreadReport, buffersOf(result.extraction?.content));
  }
