// Writes the two files of llmstxt.org: a list of a site's pages, and all their Markdown in the same order.

import { createWriteStream } from 'node:fs';
import { mkdir, rename, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { unescape as percentDecode } from 'node:querystring';
import { pipeline } from 'node:stream/promises';
import type { Document } from '../model/index.js';

type Listed = Pick<Document, 'id' | 'url' | 'title' | 'description'> & { group: string };

const oneLine = (text: string): string => text.replace(/[\s\p{Cc}]+/gu, ' ').trim();
/** A page's words must not become links or markup of the file. */
const literal = (text: string): string => oneLine(text).replace(/[\\`*[\]<]|^[#>]/g, '\\$&');
const destination = (url: string): string => url.replaceAll('(', '%28').replaceAll(')', '%29').replaceAll(' ', '%20');
const titleOf = ({ title, url }: Pick<Document, 'title' | 'url'>): string => literal(title) || literal(url);

/** Pages are grouped by their first folder below the one that holds them all. Those directly in that one come first. */
function grouped(pages: Omit<Listed, 'group'>[]): Listed[] {
  const foldersOf = (url: string): string[] =>
    url
      .replace(/^[^/]*\/\/|[?#].*/g, '')
      .split('/')
      .slice(0, -1);
  let common = foldersOf(pages[0]?.url ?? '');
  for (const folders of pages.map(({ url }) => foldersOf(url))) {
    const differs = common.findIndex((name, at) => name !== folders[at]);
    if (differs >= 0) common = common.slice(0, differs);
  }
  const plain = (url: string): string => url.replace(/index\.\w+$/, '');
  const order = (a: string, b: string): number => Number(a > b) - Number(a < b);
  return pages
    .map((page) => ({ ...page, group: percentDecode(foldersOf(page.url)[common.length] ?? '') }))
    .sort((a, b) => order(a.group, b.group) || order(plain(a.url), plain(b.url)));
}

function* listing(pages: Listed[], head: string): Generator<string> {
  yield head;
  for (const [at, page] of pages.entries()) {
    if (page.group !== pages[at - 1]?.group) yield `\n## ${literal(page.group) || 'Pages'}\n\n`;
    yield `- [${titleOf(page)}](${destination(page.url)})${page.description ? `: ${literal(page.description)}` : ''}\n`;
  }
}

async function* fullText(
  pages: Listed[],
  head: string,
  read: (id: string) => Promise<Document | undefined>,
): AsyncGenerator<string> {
  yield head;
  for (const { id } of pages) {
    const document = await read(id);
    if (document)
      yield `\n---\n\n# ${titleOf(document)}\n\nSource: ${destination(document.url)}\n\n${document.markdown.trimEnd()}\n`;
  }
}

/** A web server may be serving the file, so it is replaced in one step. */
async function replaceFile(path: string, pieces: Iterable<string> | AsyncIterable<string>): Promise<void> {
  const unfinished = `${path}.${process.pid}.tmp`;
  await pipeline(pieces, createWriteStream(unfinished))
    .then(() => rename(unfinished, path))
    .finally(() => rm(unfinished, { force: true }));
}

/** Returns the number of pages. The site is named after its first page, or else `name`. */
export async function writeLlmsFiles(
  folder: string,
  name: string,
  batches: AsyncIterable<Document[]>,
  read: (id: string) => Promise<Document | undefined>,
): Promise<number> {
  const found: Omit<Listed, 'group'>[] = [];
  for await (const batch of batches)
    for (const { id, url, title, description } of batch) found.push({ id, url, title, description });
  const pages = grouped(found);
  const [home] = pages;
  const head = `# ${home ? titleOf(home) : name}\n${home?.description ? `\n> ${literal(home.description)}\n` : ''}`;
  await mkdir(folder, { recursive: true });
  await replaceFile(join(folder, 'llms.txt'), listing(pages, head));
  await replaceFile(join(folder, 'llms-full.txt'), fullText(pages, head, read));
  return pages.length;
}
