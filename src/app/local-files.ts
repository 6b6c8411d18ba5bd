import { createReadStream } from 'node:fs';
import { readFile, stat } from 'node:fs/promises';
import { buffer } from 'node:stream/consumers';
import { pathToFileURL } from 'node:url';
import { reasonOf } from '../catalog/index.js';
import { Extractor, sizeProblem } from '../extract/index.js';
import { type Document, docId, messageOf, urlKey } from '../model/index.js';
import type { Settings } from '../settings/index.js';

const CONCURRENCY = 8;
const SNIFFED_BYTES = 512;

export type FileResult = { file: string; url: string } & ({ document: Document } | { error: string });

async function extractFile(extractor: Extractor, file: string, settings: Settings): Promise<FileResult> {
  const url = pathToFileURL(file).href;
  try {
    const { size, mtime } = await stat(file);
    // A pipe has no size, and must not be sniffed, because the bytes that are read from it are gone.
    const bytes = size ? await buffer(createReadStream(file, { end: SNIFFED_BYTES - 1 })) : new Uint8Array(0);
    const problem = sizeProblem({ url, contentType: undefined, bytes }, size, settings);
    if (problem) return { file, url, error: `${problem}; raise that with --set` };
    const { extraction, failure } = await extractor.extract({
      url,
      contentType: undefined,
      bytes: await readFile(file),
    });
    if (failure) return { file, url, error: reasonOf(failure) };
    const times = { fetchedAt: new Date().toISOString(), changedAt: mtime.toISOString() };
    const { sections, ...content } = extraction.content;
    return { file, url, document: { id: docId(urlKey(url)), url, ...content, ...times } };
  } catch (error) {
    return { file, url, error: messageOf(error).replace(/^E[A-Z]+: |, \w+( '.*')?$/g, '') };
  }
}

/** A result for each file, in order. A bad file does not affect the others. */
export async function* extractFiles(files: string[], settings: Settings): AsyncGenerator<FileResult> {
  const extractor = new Extractor(settings);
  try {
    for (let at = 0; at < files.length; at += CONCURRENCY) {
      yield* await Promise.all(files.slice(at, at + CONCURRENCY).map((file) => extractFile(extractor, file, settings)));
    }
  } finally {
    await extractor.close();
  }
}
