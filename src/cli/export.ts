import { createWriteStream } from 'node:fs';
import { join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import type { Collection } from '../app/index.js';
import { jsonLines } from '../files/index.js';
import { counted, JobError, UsageError } from '../model/index.js';
import { type LocationFlags, withCollection } from './location.js';
import { plain, write, writeAll } from './terminal.js';

async function syncFolder(folder: string, collection: Collection): Promise<void> {
  const { syncMarkdownFolder } = await import('../export/index.js');
  const owner = { id: (await collection.state()).id, name: collection.name };
  const { written, unchanged, removed, skipped } = await syncMarkdownFolder(
    folder,
    collection.documents(),
    collection.changes(),
    owner,
  );
  for (const path of skipped)
    console.error(plain(`seine: left alone, because Seine did not write it or it has been edited: ${path}`));
  await write(`${folder}: ${counted(written, 'file')} written, ${unchanged} unchanged, ${removed} removed.\n`);
}

const explained = (out: string) => (error: NodeJS.ErrnoException) => {
  throw error.syscall ? new JobError('failed', `${out} cannot be written: ${error.message}`) : error;
};

async function writeLlms(folder: string, collection: Collection): Promise<void> {
  const { writeLlmsFiles } = await import('../export/index.js');
  const pages = await writeLlmsFiles(
    folder,
    collection.name,
    collection.documents(),
    collection.store.documents.get,
  ).catch(explained(folder));
  await write(`${join(folder, 'llms.txt')} and llms-full.txt: ${counted(pages, 'page')}.\n`);
}

async function linesOf(collection: Collection, isCsv: boolean, passages = false): Promise<AsyncIterable<string>> {
  if (!isCsv) return passages ? jsonLines(collection.passages()) : jsonLines(collection.documents());
  const { documentCsv, passageCsv } = await import('../export/index.js');
  return passages ? passageCsv(collection.passages()) : documentCsv(collection.documents());
}

export async function exportDocuments(
  flags: LocationFlags & { format: 'jsonl' | 'csv' | 'markdown' | 'llms'; out?: string; passages?: boolean },
): Promise<void> {
  const { format, out, passages } = flags;
  const isFolder = format === 'markdown' || format === 'llms';
  if (isFolder && passages)
    throw new UsageError(`--format ${format} has whole pages. Use jsonl or csv for passages.`, 'passages');
  if ((format === 'markdown' && out === undefined) || (format === 'llms' && out === '-'))
    throw new UsageError(`--format ${format} writes a folder. Name it with --out DIR.`, 'out');
  await withCollection(flags, async (collection) => {
    if (format === 'markdown') return syncFolder(out ?? '', collection);
    if (format === 'llms') return writeLlms(out ?? '.', collection);
    const pieces = await linesOf(collection, format === 'csv', passages);
    if (out === undefined || out === '-') return writeAll(pieces);
    await pipeline(pieces, createWriteStream(out)).catch(explained(out));
  });
}
