import { createWriteStream } from 'node:fs';
import { pipeline } from 'node:stream/promises';
import { jsonLines } from '../files/index.js';
import { type Change, counted, type Document, JobError, UsageError } from '../model/index.js';
import { type LocationFlags, withCollection } from './location.js';
import { plain, write, writeAll } from './terminal.js';

async function syncFolder(
  folder: string,
  batches: AsyncIterable<Document[]>,
  feed: AsyncIterable<Change[]>,
): Promise<void> {
  const { syncMarkdownFolder } = await import('../export/index.js');
  const { written, unchanged, removed, skipped } = await syncMarkdownFolder(folder, batches, feed);
  for (const path of skipped)
    console.error(plain(`seine: left alone, because Seine did not write it or it has been edited: ${path}`));
  await write(`${folder}: ${counted(written, 'file')} written, ${unchanged} unchanged, ${removed} removed.\n`);
}

export async function exportDocuments(
  flags: LocationFlags & { format: 'jsonl' | 'csv' | 'markdown'; out?: string },
): Promise<void> {
  const { format, out } = flags;
  if (format === 'markdown' && out === undefined)
    throw new UsageError('--format markdown writes a folder. Name it with --out DIR.', 'out');
  await withCollection(flags, async (collection) => {
    const batches = collection.documents();
    if (format === 'markdown') return syncFolder(out ?? '', batches, collection.changes());
    const pieces = format === 'csv' ? (await import('../export/index.js')).documentCsv(batches) : jsonLines(batches);
    if (out === undefined || out === '-') return writeAll(pieces);
    await pipeline(pieces, createWriteStream(out)).catch((error: NodeJS.ErrnoException) => {
      throw error.syscall ? new JobError('failed', `${out} cannot be written: ${error.message}`) : error;
    });
  });
}
